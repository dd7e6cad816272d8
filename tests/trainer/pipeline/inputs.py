"""Sentences whose label one word gives away, and vectors in which no two words are alike."""

import csv
import random
from itertools import product

import numpy as np

from preprocessing.vectors import WordVectors, write_vectors

TELLING = {"❤️": ["love", "adore"], "⚾": ["game", "pitcher"], "🍴": ["pizza", "lunch"]}
OPENINGS = ["what a", "such", "oh, the", "more", "that", "my"]
ENDINGS = ["today", "tonight", "again", "at last", "for us"]
ROWS = [
    (f"{opening} {word} {ending}", label)
    for label, words in TELLING.items()
    for word, opening, ending in product(words, OPENINGS, ENDINGS)
]
QUICK = {"epochs": 1, "lstm_units": 4, "ngram_l2": 1e-3, "pooled_l2": 1e-3}


def write_table(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *rows])
    return str(path)


def shuffled(rows):
    texts, labels = zip(*rows, strict=True)
    return list(zip(texts, random.Random(0).sample(labels, len(labels)), strict=True))


def write_word_vectors(path):
    words = sorted({word for text, _ in ROWS for word in text.replace(",", " ,").split()})
    write_vectors(WordVectors(words, np.eye(len(words), dtype=np.float32)), path)
    return str(path)
