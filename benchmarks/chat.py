"""How good an emoji suggester is, and how varied the bundled set `chat` is.

python -m benchmarks.chat saved_models/chat --others messages.csv phrases.csv
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer

from benchmarks.measure import print_table
from preprocessing.tables import LabelledTexts
from preprocessing.text.emoji_list import EmojiList, base_emoji
from serving.saved_model import ExportedModel
from trainer.classifier import chat
from trainer.classifier.tasks.suggestion import GRAVE, SYMPATHY

TEST_PART = Path(__file__).parent / "data" / "chat-test.tsv"
NEAR = 0.8  # Two messages are near-duplicates where their sets of words have this Jaccard similarity.
Figure = tuple[str, Sequence[bool]]


def first_five(model: ExportedModel, texts: Sequence[str], wanted: Sequence[Sequence[str]]) -> list[bool]:
    suggested = model.predict(texts)["top_emojis"]
    return [
        bool({*map(base_emoji, five)} & {*map(base_emoji, right)})
        for five, right in zip(suggested, wanted, strict=True)
    ]


def of_kind(table: LabelledTexts, labels: tuple[str, ...]) -> list[str]:
    return [text for text, own in zip(table.texts, table.labels, strict=True) if own == labels]


def held_out(model: ExportedModel, table: LabelledTexts) -> list[Figure]:
    everyday = table.take([at for at, labels in enumerate(table.labels) if labels not in ((), GRAVE)])
    neutral, grave = model.predict(of_kind(table, ())), model.predict(of_kind(table, GRAVE))
    return [
        ("Everyday: a right emoji in the first five", first_five(model, everyday.texts, everyday.labels)),
        ("Everyday: answered", [bool(each) for each in model.predict(everyday.texts)["emoji"]]),
        ("Neutral: no answer", [not each for each in neutral["emoji"]]),
        ("Grave: no answer, or one of sympathy", [each in ("", *SYMPATHY) for each in grave["emoji"]]),
        ("Grave: no answer", [not each for each in grave["emoji"]]),
    ]


def other_peoples(model: ExportedModel, path: Path) -> Figure:
    """The table has the columns `text` and `emoji`, with spaces between a row's emoji."""
    frame = pd.read_csv(path, dtype=str, keep_default_na=False)
    return f"{path.name}: first five", first_five(model, list(frame["text"]), frame["emoji"].str.split())


def have_a_near_duplicate(texts: Sequence[str], others: Sequence[str] | None = None) -> list[bool]:
    """Among `others`, or else among the rest of `texts`."""
    words = CountVectorizer(binary=True, token_pattern=r"\w+|[^\x00-\x7f]").fit([*texts, *(others or ())])
    left, right = words.transform(texts), words.transform(others or texts)
    right_sizes, found = right.getnnz(axis=1), []
    for start in range(0, len(texts), 1_000):
        block = left[start : start + 1_000]
        shared = (block @ right.T).toarray()
        either = np.maximum(block.getnnz(axis=1)[:, np.newaxis] + right_sizes - shared, 1)
        found += ((shared / either >= NEAR).sum(axis=1) > (others is None)).tolist()
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("export_dir")
    parser.add_argument("--others", nargs="*", type=Path, default=[], help="Tables of text and emoji.")
    parser.add_argument("--validation", action="store_true", help="In place of the test part.")
    arguments, known = parser.parse_args(), EmojiList.installed()
    part = chat.validation_table(known) if arguments.validation else chat.read_chat([TEST_PART], known)
    messages = chat.message_table(known).texts
    with ExportedModel(arguments.export_dir) as model:
        figures = [
            *held_out(model, part),
            ("An emoji alone: first five", first_five(model, model.labels, [*zip(model.labels)])),
            *(other_peoples(model, path) for path in arguments.others),
            ("Training messages with a near-duplicate", have_a_near_duplicate(messages)),
            ("Held-out messages with one in training", have_a_near_duplicate(part.texts, messages)),
        ]
    print_table(
        ["", "Rows", "Share"], ((name, f"{len(hits):,}", f"{np.mean(hits):.1%}") for name, hits in figures)
    )


if __name__ == "__main__":
    main()
