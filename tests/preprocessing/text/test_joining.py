import pytest
import tensorflow as tf
from hypothesis import example, given
from hypothesis import strategies as st

from preprocessing.text.joining import join_phrases
from preprocessing.text.phrases import JOINER, has_phrases, with_phrases
from preprocessing.text.rules import Tokenizer

TOKENS = st.sampled_from(["a", "a", "b", "b", "é", "_", "a_b"])
PHRASES = st.sets(st.lists(TOKENS, min_size=1, max_size=5).map(JOINER.join), min_size=3, max_size=30)
FILLERS = [f"word{rank}" for rank in range(10_000)]


@tf.function(input_signature=[tf.TensorSpec([None], tf.string)] * 2, autograph=False)
def in_graph(lines, known):
    return join_phrases(tf.strings.split(lines), lambda runs: tf.reduce_any(runs[:, None] == known, 1))


@given(rows=st.lists(st.lists(TOKENS, max_size=12), max_size=8), known=PHRASES)
@example(rows=[[], []], known={"_"})
@example(rows=[["b", "a"], ["b"], [], ["a"]], known={"a_b", "a_", "a_a"})
@example(rows=[["a"] * 10, ["b", "a", "a"]], known={"a_a", "a_a_a_a", "a_a_a_a_a", "b_a"})
def test_the_graph_joins_as_plain_python_does(rows, known):
    joined = in_graph(tf.constant([" ".join(row) for row in rows], tf.string), tf.constant(sorted(known)))
    assert joined.to_list() == [[word.encode() for word in with_phrases(row, known)] for row in rows]


@pytest.mark.parametrize(
    ("words", "sentence", "wanted"),
    [
        (["_", "__", "a_", "formula_1", "jo_ann@a.org", ". . ."], "a _ _ formula 1", False),
        (["cat", "New York"], "", True),
        ([*FILLERS, "New_York"], "in new york", True),
        ([*FILLERS, "New_York"], "york is new", False),
        ([*FILLERS, *(f"goal_{word}" for word in FILLERS[:40])], "goal word1 goal word2", False),
    ],
    ids=["strays", "many", "few and used", "few and unused", "met by chance"],
)
def test_phrases_are_told_from_stray_underscores(words, sentence, wanted):
    assert has_phrases(words, Tokenizer("standard"), [sentence.split()]) is wanted
