"""One label, however it is spelled."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from preprocessing.errors import UserError, named
from preprocessing.files.reading import read_lines

MAX_LABEL_CHARACTERS = 200


def tidy(label: str) -> str:
    """The label without spare white space, and a whole number as such: 3.0 and 3.0e+00 are 3."""
    label = " ".join(label.split())
    if re.fullmatch(r"-?\d{1,15}(\.0+|(\.\d+)?[eE]\+0?\d)", label) and float(label).is_integer():
        return str(int(float(label)))
    return label


@lru_cache(maxsize=1024)
def label_key(label: str) -> str:
    """What a label's spellings share: they may differ in case, in width, and in how an emoji is drawn."""
    return re.sub("[\ufe0e\ufe0f\u200b]", "", tidy(unicodedata.normalize("NFKC", label)).casefold())


def read_label_names(path: str | Path, encoding: str, key: Callable[[str], str] = label_key) -> list[str]:
    """The names of labels 0, 1, 2... from a file that has one on each line."""
    names = [line.strip() for line in read_lines(path, encoding)]
    while names and not names[-1]:
        names.pop()
    if not names:
        raise UserError(
            f"{path} is empty. {named('labels')} needs a name on each line, the first for label 0."
        )
    lines: dict[str, int] = {}
    for line, name in enumerate(names, 1):
        if not name:
            raise UserError(f"{path}, line {line}, is empty. Remove it, or name label {line - 1} there.")
        if (first := lines.setdefault(key(name), line)) != line:
            raise UserError(f"{path} has {name!r} on lines {first} and {line}. Give each label its own name.")
    return names
