import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trainer.classifier.splits import make_splits


def splits_of(labels, sentences=None, training_rows=None, seed=0):
    targets = np.eye(max(labels) + 1, dtype=bool)[labels]
    lines = [b"%d" % row for row in (range(len(labels)) if sentences is None else sentences)]
    return make_splits(lines, targets, training_rows or len(labels), seed)


def test_each_row_is_held_out_once_in_stratified_folds():
    splits = splits_of(np.arange(100) % 2)
    assert [np.bincount(fold.held_out % 2).tolist() for fold in splits.folds] == [[10, 10]] * 5
    assert sorted(np.concatenate([fold.held_out for fold in splits.folds])) == list(range(100))
    assert splits.single.held_out.tolist() == splits.folds[0].held_out.tolist()


@pytest.mark.parametrize(("rows", "held_out"), [(2_000, 400), (50_000, 5_000)])
def test_the_single_split_holds_out_a_fifth_up_to_a_limit(rows, held_out):
    labels = (np.arange(rows) % 10 == 0).astype(int)
    split = splits_of(labels).single
    assert (len(split.held_out), labels[split.held_out].sum()) == (held_out, held_out // 10)


def test_a_validation_table_is_all_that_is_scored_and_never_trains():
    splits = splits_of(np.arange(30) % 2, training_rows=20)
    assert splits.scored.tolist() == splits.single.held_out.tolist() == list(range(20, 30))
    assert max(split.train.max() for split in [*splits.folds, splits.single, splits.whole]) == 19


@given(st.lists(st.tuples(st.integers(0, 15), st.integers(0, 3)), max_size=60), st.integers(0, 9))
def test_duplicates_stay_together_and_every_label_trains(rows, seed):
    sentences, labels = np.array([*rows, (97, 0), (98, 0), (99, 0)]).T
    splits = splits_of(labels, sentences, seed=seed)
    for split in [*splits.folds, splits.single]:
        assert not set(sentences[split.train]) & set(sentences[split.held_out])
    assert set(labels[splits.single.train]) == set(labels)


def test_one_row_for_each_label_still_trains():
    split = splits_of([0, 1]).single
    assert split.train.tolist() == split.held_out.tolist() == [0, 1]
