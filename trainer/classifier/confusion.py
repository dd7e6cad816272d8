"""The confusion matrix as a picture whose labels can be read, whatever fonts the machine has."""

import unicodedata
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

MOST_LABELS = 30
_LONGEST_CAPTION = 32
_FLAG_LETTER = "regional indicator symbol letter"
_DEFAULT_FONT = "DejaVu Sans"


def draw_confusion(labels: Sequence[str], confusion: Sequence[Sequence[int]]) -> np.ndarray:
    """RGB pixels. A cell shows its count, and is shaded by its share of the row.

    Of more than `MOST_LABELS` labels, those with the most rows are drawn.
    """
    counts = np.array(confusion)
    totals = counts.sum(axis=1)
    shown = np.sort(np.argsort(-totals, kind="stable")[:MOST_LABELS])
    counts = counts[np.ix_(shown, shown)]
    shares = counts / np.maximum(totals[shown, np.newaxis], 1)
    captions = captions_of({at + 1: labels[at] for at in shown})
    fonts = dict.fromkeys([_DEFAULT_FONT, *map(_font_with, "".join(captions))])
    style: dict[str, Any] = {"fontfamily": list(fonts), "parse_math": False}

    side = 4 + 0.4 * len(shown)
    figure = Figure((side, side), dpi=100, layout="compressed")
    axes = figure.subplots()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    axes.set_xticks(range(len(shown)), captions, rotation=45, ha="right", rotation_mode="anchor", **style)
    axes.set_yticks(range(len(shown)), captions, **style)
    title = f"The {len(shown)} commonest of {len(labels)} labels" if len(shown) < len(labels) else ""
    axes.set(xlabel="Answer", ylabel="Label", title=title)
    for row, column in np.argwhere(counts):
        color = "white" if shares[row, column] > 0.5 else "black"
        axes.text(column, row, str(counts[row, column]), ha="center", va="center", color=color, size=9)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[:, :, :3]


def captions_of(labels: Mapping[int, str]) -> list[str]:
    """Each label after its number. Matplotlib cannot draw colour fonts, so an emoji goes by its name.

    Letters that no installed font has become their code points, and the number finds them in the key.
    """
    texts = [" ".join("".join(map(_drawable, label)).split()) for label in labels.values()]
    return [f"{number}. {_shortened(text, texts)}" for number, text in zip(labels, texts, strict=True)]


def _shortened(text: str, others: Sequence[str]) -> str:
    """Its beginning or, where another begins alike, a little of that and the part where they differ."""
    if len(text) <= _LONGEST_CAPTION:
        return text
    shared = max((_shared_length(text, other) for other in others if other != text), default=0)
    if shared >= _LONGEST_CAPTION - 1:
        lead = _LONGEST_CAPTION // 4
        text = f"{text[:lead]}…{text[min(shared - lead, len(text) - _LONGEST_CAPTION + lead + 1) :]}"
    return text if len(text) <= _LONGEST_CAPTION else text[: _LONGEST_CAPTION - 1] + "…"


def _shared_length(text: str, other: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, text, other)))


def _drawable(character: str) -> str:
    category = unicodedata.category(character)
    if category == "So":
        return f" {unicodedata.name(character).lower().removeprefix(_FLAG_LETTER)} "
    if category in ("Cc", "Cf") or character in "\ufe0e\ufe0f":
        return ""
    return character if _font_with(character) else f" U+{ord(character):04X} "


@cache
def _font_with(character: str) -> str | None:
    fonts = sorted(font_manager.fontManager.ttflist, key=lambda font: (font.name != _DEFAULT_FONT, font.name))
    for font in fonts:
        # Last Resort has every character, as a box, and the list is a cache that may be stale.
        usable = font.style == "normal" and "Last Resort" not in font.name and Path(font.fname).exists()
        if usable and font_manager.get_font(font.fname).get_char_index(ord(character)):
            return font.name
    return None
