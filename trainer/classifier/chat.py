"""The bundled set `chat`: messages, and each emoji's name and keywords, as one labelled table."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from preprocessing.tables import LabelledTexts
from preprocessing.text.emoji_list import EmojiList, base_emoji
from trainer.classifier.tasks.suggestion import GRAVE
from trainer.data import CHAT

_NEUTRAL = "-"
_UNRANKED = 0.25  # How much an emoji that the ranking lacks is used, beside its last one.


def files() -> list[Path]:
    return sorted(path for path in CHAT.rglob("*") if path.suffix in (".tsv", ".txt"))


def message_table(known: EmojiList) -> LabelledTexts:
    return read_chat(sorted((CHAT / "messages").glob("*.tsv")), known)


def training_table(known: EmojiList) -> LabelledTexts:
    messages = message_table(known)
    meanings: dict[str, dict[str, None]] = {}
    for phrase, label in _phrases(known):
        meanings.setdefault(phrase, {})[label] = None
    return LabelledTexts(
        messages.texts + list(meanings), messages.labels + list(map(tuple, meanings.values()))
    )


def validation_table(known: EmojiList) -> LabelledTexts:
    return read_chat([CHAT / "validation.tsv"], known)


def read_chat(paths: Iterable[Path], known: EmojiList) -> LabelledTexts:
    """Lines of a message, a tab, and its emoji, or - if it wants none, or ! if it is grave."""
    texts, labellings = [], []
    for text, cell in (line for path in paths for line in _lines(path)):
        labels = tuple(dict.fromkeys(filter(None, map(known.label_of, cell.split()))))
        if labels or cell in (_NEUTRAL, *GRAVE):  # An older `emoji` package lacks the newest.
            texts.append(text)
            labellings.append(GRAVE if cell in GRAVE else labels)
    return LabelledTexts(texts, labellings)


def popularity(known: EmojiList) -> dict[str, float]:
    """Each emoji's share of all use, by Zipf's law from the ranking."""
    ranking = map(known.label_of, (CHAT / "ranking.txt").read_text("utf-8").split())
    ranked = {label: 1 / rank for rank, label in enumerate(filter(None, ranking), 1)}
    weights = dict.fromkeys(known.names, _UNRANKED / len(ranked)) | ranked
    total = sum(weights.values())
    return {label: weight / total for label, weight in weights.items()}


def keywords() -> dict[str, list[str]]:
    """What each base emoji stands for beside its name, the commonest meaning first."""
    lines = _lines(CHAT / "keywords.tsv")
    return {base_emoji(each): [word.strip() for word in words.split(",")] for each, words in lines}


def _phrases(known: EmojiList) -> Iterator[tuple[str, str]]:
    """What stands for each emoji: itself, its name and its keywords."""
    for label, name in known.names.items():
        yield from ((label, label), (name.lower(), label))
    for base, words in keywords().items():
        if found := known.label_of(base):
            yield from ((word, found) for word in words)


def _lines(path: Path) -> Iterator[list[str]]:
    return (line.split("\t") for line in path.read_text("utf-8").splitlines())
