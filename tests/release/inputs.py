"""The small files that the recorded jobs were given. The tests read the copies in the archive."""

import csv
import itertools
import random
import unicodedata
from pathlib import Path

import numpy as np

from preprocessing.vectors import WordVectors, write_vectors


def decomposed(text):
    return unicodedata.normalize("NFD", text)


# The two spellings of an accented word stand under two labels, so a tokeniser that joins them shows.
TOPICS = {
    "🍴": ["pizza", "soup", "lunch", "noodles", "bread", "café", "crème"],
    "⚾": ["ball", "match", "team", "goal", "pitch", "coach", decomposed("café")],
    "❤️": ["love", "darling", "hug", "kiss", "dear", "fiancé", "sweet"],
    "😞": ["sad", "tired", "lost", "awful", "lonely", "sorry", decomposed("fiancé")],
    "music": ["song", "guitar", "drum", "band", "piano", "choir", "tune"],
    "weather": ["rain", "snow", "wind", "cloud", "storm", "fog", "frost"],
}
FILLERS = ["the", "we", "a", "today", "so", "and", "is", "my", "again", "!"]
CHINESE_TOPICS = {
    "🍴": ["面条", "米饭", "饺子", "晚饭", "好吃"],
    "⚾": ["棒球", "比赛", "球队", "跑步", "教练"],
    "❤️": ["喜欢", "爱情", "想念", "亲爱", "拥抱"],
}
CHINESE_FILLERS = ["我", "我们", "今天", "很", "的", "想"]

COMPOSED = ["my café", "the fiancé again"]
DECOMPOSED = [decomposed(text) for text in COMPOSED]
SENTENCES = [
    *COMPOSED,
    *DECOMPOSED,
    decomposed("Crème and bread"),
    "We don't want PIZZA, it's 3.14 today!",
    "rain and a sad song",
    "guitarr pianno",
    "love ❤️ 👍🏽 “darling”",
    "我们今天想吃面条",
    "我 很 喜欢 棒球 比赛",
    "zzz qqq",
    "",
    "ball " * 70 + "soup " * 30,
]


def write_inputs(folder: Path):
    folder.mkdir()
    chance = random.Random(0)
    for name, count in {"train": 120, "valid": 60, "test": 120}.items():
        _write_table(folder / f"{name}.csv", _rows(TOPICS, FILLERS, " ", count, chance))
    for name, count in {"train": 60, "valid": 30}.items():
        _write_table(
            folder / f"chinese-{name}.csv", _rows(CHINESE_TOPICS, CHINESE_FILLERS, "", count, chance)
        )
    lines = [f"{text}\n" for text, _ in _rows(TOPICS, FILLERS, " ", 3000, chance)]
    (folder / "corpus.txt").write_text("".join(lines), "utf-8")
    write_vectors(_vectors(TOPICS, FILLERS), folder / "vectors.vec")
    write_vectors(_vectors(CHINESE_TOPICS, CHINESE_FILLERS), folder / "chinese.vec")

    plain = [(word, label) for label, words in TOPICS.items() for word in words[:3]]
    pairs = [f"{a} {b} {int(one == other)}\n" for (a, one), (b, other) in itertools.combinations(plain, 2)]
    (folder / "pairs.txt").write_text("".join(pairs), "utf-8")


def _rows(topics, fillers, space, count, chance):
    """Two words of the label's topic among fillers. Some rows have a word of any topic too."""
    every_word = list(itertools.chain(*topics.values()))
    for label in itertools.islice(itertools.cycle(topics), count):
        words = chance.sample(topics[label], 2) + chance.sample(fillers, chance.randint(1, 3))
        words += chance.sample(every_word, chance.random() < 0.4)
        chance.shuffle(words)
        yield space.join(words), label


def _write_table(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *rows])


def _vectors(topics, fillers):
    """Each topic's words lie around an axis of their own."""
    words = [*fillers, *itertools.chain(*topics.values())]
    matrix = np.random.default_rng(0).normal(0, 0.3, (len(words), 8))
    for axis, members in enumerate(topics.values()):
        matrix[[words.index(word) for word in members], axis] += 1
    return WordVectors(words, matrix.round(3))
