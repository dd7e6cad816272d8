"""Asks TensorFlow what it knows of Unicode. After an upgrade of it, write the answer down again:

python tests/preprocessing/corpus/graph_unicode.py > preprocessing/text/unicode.txt
"""

import re
import textwrap
from itertools import chain, groupby

import tensorflow as tf

from preprocessing.text.rules import RULES

# Unicode has put nothing in planes 4 to 13, and the last two are private. A line break parts the probes.
CHARACTERS = [
    chr(code)
    for code in chain(range(1, 10), range(11, 0xD800), range(0xE000, 0x40000), range(0xE0000, 0xE1000))
]


def _lowered(template):
    text = "\n".join(template.replace("_", character) for character in CHARACTERS)
    return tf.strings.lower(text, encoding="utf-8").numpy().decode().split("\n")


def _classes():
    patterns = "".join(step.pattern for rules in RULES.values() for step in rules.text)
    everything = "".join(CHARACTERS)
    for name in sorted(set(re.findall(r"\\p\{(\w+)\}", patterns))):
        yield name, tf.strings.regex_replace(everything, rf"\P{{{name}}}+", "").numpy().decode()
    # A sigma is final after a cased letter, whatever ignorable characters stand between.
    probes = [
        (character, alone[-1] == "ς", after_a[-1] == "ς")
        for character, alone, after_a in zip(CHARACTERS, _lowered("_Σ"), _lowered("a_Σ"), strict=True)
    ]
    yield "Cased", [character for character, alone, _ in probes if alone]
    yield "Ignorable", [character for character, alone, after_a in probes if after_a and not alone]


def _ranges(characters):
    for _, run in groupby(enumerate(map(ord, characters)), lambda pair: pair[1] - pair[0]):
        codes = [code for _, code in run]
        yield f"{codes[0]:x}" if len(codes) == 1 else f"{codes[0]:x}-{codes[-1]:x}"


def as_text():
    paragraphs = (" ".join([name, *_ranges(characters)]) for name, characters in _classes())
    return "\n\n".join(textwrap.fill(each, 110, break_on_hyphens=False) for each in paragraphs) + "\n"


if __name__ == "__main__":
    print(as_text(), end="")
