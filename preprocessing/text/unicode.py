"""Unicode as the graph knows it, so that plain Python cuts a text as TensorFlow does.

Python and each build of RE2 know their own versions of Unicode. So `unicode.txt` lists TensorFlow's classes
of characters: in each paragraph a name, and ranges of code points. A test compares it with the graph.
"""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from itertools import groupby
from pathlib import Path

# These came with Unicode 14, and TensorFlow's lower-casing has Unicode 13.
_NEWER_CAPITALS = re.compile("([\u2c2f\ua7c0\ua7d0\ua7d6\ua7d8\U00010570-\U00010595])")
_MAYBE_MANY_MARKS = re.compile(r"[^\0-\u02ff\w]{100,}")


@cache
def _ranges(name: str) -> list[range]:
    paragraphs = Path(__file__).with_suffix(".txt").read_text(encoding="ascii").split("\n\n")
    spans = {words[0]: words[1:] for words in map(str.split, paragraphs)}[name]
    return [range(int(ends[0], 16), int(ends[-1], 16) + 1) for ends in (span.split("-") for span in spans)]


@cache
def _characters(name: str) -> frozenset[str]:
    return frozenset(chr(code) for span in _ranges(name) for code in span)


@cache
def with_listed_classes(pattern: str) -> str:
    """An RE2 pattern with ranges in place of each `\\p{Name}`, which must stand inside brackets."""

    def listed(match: re.Match[str]) -> str:
        return "".join(rf"\x{{{span[0]:x}}}-\x{{{span[-1]:x}}}" for span in _ranges(match[1]))

    return re.sub(r"\\p\{(\w+)\}", listed, pattern)


def lower(text: str) -> str:
    """
    >>> lower("ΟΔΟΣ ΣΟΣ. İ")
    'οδος σος. i̇'
    """
    if text.isascii():
        return text.lower()
    parts = _NEWER_CAPITALS.split(re.sub("Σ", _small_sigma, text))
    parts[::2] = map(str.lower, parts[::2])
    return "".join(parts)


def _small_sigma(sigma: re.Match[str]) -> str:
    text, place = sigma.string, sigma.start()

    def meets_cased(places: Iterable[int]) -> bool:
        nearest = next((text[each] for each in places if text[each] not in _characters("Ignorable")), "")
        return nearest in _characters("Cased")

    is_final = meets_cased(reversed(range(place))) and not meets_cased(range(place + 1, len(text)))
    return "ς" if is_final else "σ"


def compose(text: str) -> str:
    """Normal form C. The graph takes these tables from Python, so the two agree."""
    if unicodedata.is_normalized("NFC", text):
        return text
    return unicodedata.normalize("NFC", _MAYBE_MANY_MARKS.sub(_with_sorted_marks, text))


def _with_sorted_marks(run: re.Match[str]) -> str:
    """`normalize` would sort them in quadratic time."""
    decomposed = "".join(unicodedata.normalize("NFD", character) for character in run[0])
    groups = groupby(decomposed, lambda character: unicodedata.combining(character) > 0)
    return "".join("".join(sorted(group, key=unicodedata.combining)) for _, group in groups)
