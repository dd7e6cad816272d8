"""Sentences, with labels or without, from CSV, TSV and JSON Lines files as users save them."""

from preprocessing.tables.labelled import LabelledTexts, read_labelled
from preprocessing.tables.texts import read_texts

__all__ = ["LabelledTexts", "read_labelled", "read_texts"]
