from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from preprocessing.corpus.pairs import PairBatches
from preprocessing.corpus.share import Share
from preprocessing.corpus.windows import NO_WORD, WindowBatches, _cut, keep_chances


def windows(tokens, size=1000, window=2, negatives=5, subsample=0, epoch=0):
    batches = list(WindowBatches(tokens, size, 0, Share(), window, negatives, subsample).epoch(epoch))
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}


def pairs_in(tokens, batch):
    words = tokens.vocabulary.words
    rows = zip(batch["centers"], batch["contexts"], strict=True)
    return Counter((words[center], words[near]) for center, row in rows for near in row if near != NO_WORD)


def test_no_window_crosses_a_line_and_all_cross_batches(tokens_of):
    tokens = tokens_of("red apple\nblue whale\n" * 10)
    pairs = pairs_in(tokens, windows(tokens, size=7))
    assert pairs == dict.fromkeys(
        [("red", "apple"), ("apple", "red"), ("blue", "whale"), ("whale", "blue")], 10
    )


def test_the_reach_is_drawn_afresh_for_each_word(tokens_of):
    tokens = tokens_of("a b c d\n" * 3000)
    pairs = pairs_in(tokens, windows(tokens, window=3))
    assert [pairs["a", near] / 3000 for near in "bcd"] == pytest.approx([1, 2 / 3, 1 / 3], abs=0.03)


def test_negatives_follow_the_counts_to_the_power_of_three_quarters(tokens_of):
    drawn = windows(tokens_of("a " * 810 + "b " * 160 + "c " * 10), negatives=100)["negatives"]
    assert np.bincount(drawn.ravel()) / drawn.size == pytest.approx(np.array([27, 8, 1]) / 36, abs=0.01)


def test_frequent_words_are_thinned_out(tokens_of):
    assert keep_chances(np.array([9900, 100]), 0.0099) / 2**31 == pytest.approx([0.11, 1])
    centers = windows(tokens_of(("a " * 99 + "b ") * 100), size=10_000, subsample=0.0099)["centers"]
    assert np.bincount(centers) == pytest.approx([0.11 * 9900, 100], rel=0.1)


def test_an_epoch_depends_only_on_its_number(tokens_of):
    tokens = tokens_of("a b c d e f g\n" * 20)
    np.testing.assert_equal(windows(tokens, epoch=3), windows(tokens, epoch=3))
    assert not np.array_equal(windows(tokens, epoch=3)["negatives"], windows(tokens, epoch=4)["negatives"])


def test_softmax_draws_two_different_targets_from_two_words_on_each_side(tokens_of):
    sentence = ["cat", "and", "dog", "play", "balls", "on", "the", "floor"]
    tokens = tokens_of(" ".join(sentence) + "\n", keep_unknown=True)
    place = {id_: sentence.index(word) for id_, word in enumerate(tokens.vocabulary.words) if id_}
    batches, seen = PairBatches(tokens, 6, 0, Share(), window=2), set()
    for epoch in range(30):
        drawn = [(place[i], place[j]) for batch in batches.epoch(epoch) for i, j in zip(*batch, strict=True)]
        assert len(drawn) == len(set(drawn))
        assert Counter(word for word, _ in drawn) == dict.fromkeys(range(8), 2)
        seen |= set(drawn)
    assert seen == {(i, j) for i in range(8) for j in range(8) if 0 < abs(i - j) <= 2}
    assert batches.steps == 3


@settings(max_examples=30)
@given(st.lists(st.integers(-1, 3), min_size=3, max_size=30), st.integers(1, 4))
def test_a_window_is_the_words_within_one_reach_on_its_line(ids, window):
    ids = np.array(ids, np.int32)
    ids[ids >= 0] = np.flatnonzero(ids >= 0)  # An id says where it stands.
    centers, contexts = np.empty(len(ids) - 2, np.int32), np.empty((len(ids) - 2, 2 * window), np.int32)
    count, line = _cut(ids, 1, centers, contexts, np.uint64(0)), np.cumsum(ids < 0)

    def near(center, reach):
        return [
            each
            for each in ids
            if each >= 0 and 0 < abs(each - center) <= reach and line[each] == line[center]
        ]

    assert centers[:count].tolist() == [each for each in ids[1:-1] if each >= 0 and near(each, 1)]
    for center, row in zip(centers[:count], contexts, strict=False):
        assert row[row != NO_WORD].tolist() in [near(center, reach) for reach in range(1, window + 1)]


def test_windows_that_share_their_negatives_share_no_word(tokens_of):
    drawn = windows(tokens_of(" ".join(f"w{n}" for n in range(1000))))["negatives"]
    first, again = np.nonzero(np.triu((drawn[:, None] == drawn).all(axis=2), 1))
    assert set(again - first) == {64, 128, 192}
