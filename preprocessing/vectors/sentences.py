"""Cutting sentences into the words and phrases of a vocabulary, in plain Python."""

import re
from collections.abc import Container, Iterator, Sequence

from preprocessing.errors import UserError
from preprocessing.text.phrases import with_phrases
from preprocessing.text.rules import Tokenizer

_TOKEN = re.compile(r"\S+", re.ASCII)
_HAN_RUN = re.compile("[\u3400-\u9fff](?: +[\u3400-\u9fff])+")
_LONGEST_HAN_WORD = 16


def spaced(texts: Sequence[str]) -> list[str]:
    """Each text as the standard tokeniser leaves it: with white space between its tokens."""
    for row, text in enumerate(texts):
        if not isinstance(text, str):
            raise UserError(f'Text {row}, counting from 0, is {text!r:.60}. Give a string, or "" for none.')
    lines = "\n".join([text.replace("\n", " ") for text in texts])  # One long text is many times faster.
    for step in Tokenizer("standard").steps:
        lines = step.apply(lines)
    return lines.split("\n") if texts else []


def terms_of(texts: Sequence[str], known: Container[str]) -> list[list[str]]:
    """Each text's tokens, joined where they make a known Chinese word or a known phrase.

    >>> terms_of(["My direct debit!", "我吃面条"], {"direct_debit", "面条"})
    [['my', 'direct_debit', '!'], ['我', '吃', '面条']]
    """

    def cut(run: re.Match[str]) -> str:
        return " ".join(_han_words(run[0].replace(" ", ""), known))

    return [list(with_phrases(_TOKEN.findall(_HAN_RUN.sub(cut, line)), known)) for line in spaced(texts)]


def _han_words(characters: str, known: Container[str]) -> Iterator[str]:
    start = 0
    while start < len(characters):
        word = characters[start : start + _LONGEST_HAN_WORD]
        while len(word) > 1 and word not in known:
            word = word[:-1]
        yield word
        start += len(word)
