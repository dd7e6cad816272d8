"""Text that could tell two runtimes apart."""

import random
import sys
import unicodedata

from hypothesis import strategies as st

WORDS = ["the", "love", "pizza", "café", "n't", "❤", "!", "我", "想吃", "面条", "想吃面"]
SENTENCES = [
    "I love the pizza!",
    "Don't LOVE the cafe\u0301 ❤️👍🏽",
    "我想吃 面条ok好",
    "zqxj 12:30",
    "?!",
    "",
    " \t\n",
    "a\0b\ufffe",
    "half \ud83d",
    "the pizza we love " * 200,
]
# Unicode 14 added these capitals. Python lower-cases them, and TensorFlow does not.
NEW_CAPITALS = "\u2c2f\ua7c0\ua7d0\ua7d6\ua7d8" + "".join(
    chr(code) for code in range(0x10570, 0x10596) if code not in (0x1057B, 0x1058B, 0x10593)
)
# Unicode 15.1 added these symbols and Han characters. Only the light runtime's RE2 knows them.
_NEW_TO_RE2 = "".join(map(chr, [*range(0x2FFC, 0x3000), 0x31EF, *range(0x2EBF0, 0x2EE5E)]))
_TOO_NEW = frozenset(NEW_CAPITALS + _NEW_TO_RE2)

_AWKWARD = "aEnt'’ .1\n\v\0İIΣế≠我想吃面条が❤🏽\x1c\x85\xad\xa0\u200d\ufe0f\u20e3\u0301\u0323\ufdd0\uffff"
_PART = st.one_of(
    st.sampled_from([*WORDS, "[SEP]", "</s>", " ", " ab"]).map(str.encode),
    st.text(_AWKWARD, max_size=6).map(str.encode),
    st.text(st.characters(codec="utf-8", exclude_characters=_TOO_NEW), max_size=3).map(str.encode),
    st.binary(max_size=3),
)
BATCHES = st.lists(st.lists(_PART, max_size=10).map(b"".join), min_size=1, max_size=20)


def random_texts(count):
    """Of any assigned character but the newest, with marks and cased letters far above their share."""
    kinds = {chr(code): unicodedata.category(chr(code)) for code in range(sys.maxunicode + 1)}
    assigned = [each for each, kind in kinds.items() if kind not in ("Cn", "Co") and each not in _TOO_NEW]
    marks = [each for each in assigned if kinds[each].startswith("M")]
    sources = [assigned, [each for each in assigned if kinds[each] != "Lo"], marks, _AWKWARD, WORDS, " "]
    draw = random.Random(0)
    return ["".join(map(draw.choice, draw.choices(sources, k=draw.randint(1, 20)))) for _ in range(count)]
