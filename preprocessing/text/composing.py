"""Unicode's normal form C (UAX #15) in core ops.

tensorflow-text has an op for it, but an export that used it would not load with TensorFlow alone.
"""

import unicodedata
from dataclasses import dataclass
from functools import cache
from itertools import chain, groupby

import tensorflow as tf

# No character of another plane decomposes or combines.
_CODE_POINTS = (range(0x20000), range(0x2F800, 0x2FB00))
_MOST_PARTS = 4  # ᾂ is a letter and three marks.
_PAIR = 1 << 21  # Above every code point, so that two of them make one key.
# Hangul composes by arithmetic: a leading consonant and a vowel, then perhaps a trailing consonant.
_LEADS, _VOWELS, _TAILS = range(0x1100, 0x1113), range(0x1161, 0x1176), range(0x11A8, 0x11C3)
_SYLLABLES = range(0xAC00, 0xD7A4)
_SYLLABLES_PER_VOWEL = len(_TAILS) + 1


@dataclass(frozen=True)
class _Tables:
    parts: dict[int, list[int]]  # The full decomposition, padded with -1.
    classes: dict[int, int]  # The combining class, where it is not 0.
    composites: dict[int, int]  # By the key of a pair.
    unstable: str  # An RE2 class of the characters without which a text is in normal form already.


def compose(text: tf.Tensor) -> tf.Tensor:
    """The normal form C of strings, which must be valid UTF-8 with no NUL."""
    if isinstance(text, tf.RaggedTensor):
        return tf.ragged.map_flat_values(compose, text)
    composed = tf.reshape(_traced()(tf.reshape(text, [-1])), tf.shape(text))
    return tf.ensure_shape(composed, text.shape)


@cache
def _traced() -> tf.types.experimental.ConcreteFunction:
    """It is traced once, and its tables are saved once, however many functions call it."""
    with tf.init_scope():
        function = tf.function(_compose_strings, autograph=False)
        return function.get_concrete_function(tf.TensorSpec([None], tf.string))


def _compose_strings(texts: tf.Tensor) -> tf.Tensor:
    """Fence each letter that has marks with NULs, and work on those letters alone."""
    fenced = tf.strings.regex_replace(texts, f"(?s).?{_tables().unstable}+", "\0\\0\0")
    return tf.cond(tf.reduce_all(fenced == texts), lambda: texts, lambda: _compose_fenced(fenced))


def _compose_fenced(fenced: tf.Tensor) -> tf.Tensor:
    places, pieces, _ = tf.raw_ops.StringSplitV2(input=fenced, sep="\0")
    rows, columns = tf.unstack(places, num=2, axis=1)
    inside = tf.where(columns % 2 == 1)
    # A NUL composes with nothing, so all the letters can be worked on as one string.
    joined = tf.strings.reduce_join("\0" + tf.gather_nd(pieces, inside))
    codes = _normalize(tf.raw_ops.UnicodeDecode(input=[joined], input_encoding="UTF-8").char_values)
    joined = tf.raw_ops.UnicodeEncode(
        input_values=codes, input_splits=[0, tf.size(codes)], output_encoding="UTF-8"
    )
    composed = tf.raw_ops.StringSplitV2(input=joined, sep="\0").values[1:]
    pieces = tf.tensor_scatter_nd_update(pieces, inside, composed)
    return tf.strings.unsorted_segment_join(pieces, rows, tf.size(fenced))


def _normalize(codes: tf.Tensor) -> tf.Tensor:
    """Decompose, sort each letter's marks by their class, and compose."""
    found, parts = _look_up(_tables().parts, codes)
    itself = tf.pad(codes[:, tf.newaxis], [[0, 0], [0, _MOST_PARTS - 1]], constant_values=-1)
    parts = tf.where(found[:, tf.newaxis], parts, itself)
    codes = tf.gather_nd(parts, tf.where(parts >= 0))

    found, classes = _look_up(_tables().classes, codes)
    classes = tf.where(found, classes, 0)
    rank = 256 * tf.cumsum(tf.cast(classes == 0, tf.int64)) + tf.cast(classes, tf.int64)
    order = tf.math.top_k(-rank, tf.size(rank)).indices  # Ties keep their order.

    return tf.while_loop(
        lambda *_: True,
        _absorb_one_mark,
        (tf.gather(codes, order), tf.gather(classes, order)),
        shape_invariants=(tf.TensorShape([None]),) * 2,
        maximum_iterations=_MOST_PARTS - 1,
    )[0]


def _absorb_one_mark(codes: tf.Tensor, classes: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Join each starter, a character of class 0, with the first character after it that it composes with."""
    size = tf.size(codes)
    places, is_starter = tf.range(size), classes == 0
    starters_before = tf.cumsum(tf.cast(is_starter, tf.int32), exclusive=True)
    starter = tf.gather(tf.gather_nd(places, tf.where(is_starter)), tf.maximum(starters_before - 1, 0))
    composites = _composites(tf.gather(codes, starter), codes)

    # A mark between the two blocks them, unless its class is lower.
    previous = tf.roll(classes, 1, axis=0)
    joins = (composites > 0) & ((previous == 0) | (previous < classes))
    partner = tf.math.unsorted_segment_min(tf.where(joins, places, size), starter, size)
    codes = tf.where(partner < size, tf.gather(composites, tf.minimum(partner, size - 1)), codes)
    kept = tf.where(tf.gather(partner, starter) != places)
    return tf.gather_nd(codes, kept), tf.gather_nd(classes, kept)


def _composites(first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
    """The character that each pair makes, or 0."""
    keys = tf.cast(first, tf.int64) * _PAIR + tf.cast(second, tf.int64)
    found, composites = _look_up(_tables().composites, keys)
    composites = tf.where(found, composites, 0)

    lead_and_vowel = (first - _LEADS.start) * len(_VOWELS) + second - _VOWELS.start
    syllable = _SYLLABLES.start + lead_and_vowel * _SYLLABLES_PER_VOWEL
    composites = tf.where(_within(first, _LEADS) & _within(second, _VOWELS), syllable, composites)
    has_no_tail = _within(first, _SYLLABLES) & ((first - _SYLLABLES.start) % _SYLLABLES_PER_VOWEL == 0)
    return tf.where(has_no_tail & _within(second, _TAILS), first + second - (_TAILS.start - 1), composites)


def _within(codes: tf.Tensor, span: range) -> tf.Tensor:
    return (codes >= span.start) & (codes < span.stop)


def _look_up(table: dict[int, int] | dict[int, list[int]], keys: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Whether each key is there, and if so its value. Unlike a hash table, constants need no tracking."""
    known = tf.constant(sorted(table), keys.dtype)
    values = tf.constant([table[key] for key in sorted(table)], tf.int32)
    places = tf.minimum(tf.searchsorted(known, keys), len(table) - 1)
    return tf.gather(known, places) == keys, tf.gather(values, places)


@cache
def _tables() -> _Tables:
    parts, classes, composites = {}, {}, {}
    unstable = {*_VOWELS, *_TAILS}
    for character in map(chr, chain(*_CODE_POINTS)):
        if combining := unicodedata.combining(character):
            classes[ord(character)] = combining
        mapping = unicodedata.decomposition(character)
        if not mapping or mapping.startswith("<"):  # A tag marks a compatibility mapping, such as ﬁ to fi.
            continue
        decomposed = [ord(part) for part in unicodedata.normalize("NFD", character)]
        parts[ord(character)] = decomposed + [-1] * (_MOST_PARTS - len(decomposed))
        if unicodedata.is_normalized("NFC", character):
            first, second = (int(code, 16) for code in mapping.split())
            composites[first * _PAIR + second] = ord(character)
            unstable.add(second)
        else:
            unstable.add(ord(character))
    return _Tables(parts, classes, composites, _character_class(unstable | classes.keys()))


def _character_class(codes: set[int]) -> str:
    runs = (list(run) for _, run in groupby(enumerate(sorted(codes)), lambda pair: pair[1] - pair[0]))
    return "[" + "".join(f"{chr(run[0][1])}-{chr(run[-1][1])}" for run in runs) + "]"
