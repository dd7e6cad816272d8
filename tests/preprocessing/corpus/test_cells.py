from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

from preprocessing.corpus import counting
from preprocessing.corpus.cell_batches import MixedCellBatches, TileBatches
from preprocessing.corpus.cells import Cells, count_cells, dealt_order
from preprocessing.corpus.share import Share
from preprocessing.errors import UserError
from preprocessing.resources import Resources

ROOMY = Resources(2, 1 << 30)


def turns(pairs, log_counts):
    """The words, contexts and targets of each turn, and the two groups that it names."""
    words, bounds = np.repeat(pairs["words"], np.diff(pairs["runs"])), pairs["runs"][pairs["tiles"]]
    for tile, swapped, *groups in pairs["turns"]:
        cells = slice(*bounds[tile : tile + 2])
        pair = words[cells], pairs["contexts"][cells]
        yield *(pair[::-1] if swapped else pair), log_counts[cells], groups


def matrix(tokens, batches):
    words = tokens.vocabulary.take(dealt_order(len(tokens.vocabulary))).words
    cells = [
        ((words[i], words[j]), np.exp(log_count))
        for pairs, log_counts in batches.epoch(0)
        for turn in (turns(pairs, log_counts) if "turns" in pairs else [(*pairs.values(), log_counts)])
        for i, j, log_count in zip(*turn[:3], strict=True)
    ]
    assert len(dict(cells)) == len(cells)
    return dict(cells)


def counted(tokens, folder, window, weighting):
    return matrix(tokens, TileBatches(count_cells(tokens, window, weighting, folder, ROOMY), 999, 0, Share()))


@pytest.fixture(scope="module")
def lines():
    random = np.random.default_rng(0)
    return [[f"w{n}" for n in random.zipf(1.2, random.integers(1, 40)) % 400] for _ in range(400)]


@pytest.fixture(scope="module")
def tokens(tokens_of, lines):
    return tokens_of(*(" ".join(line) + "\n" for line in lines))


@pytest.fixture(scope="module")
def cells(tokens, tmp_path_factory):
    return count_cells(tokens, 4, "distance", tmp_path_factory.mktemp("cells"), ROOMY)


def test_a_row_counted_by_hand(tokens_of, tmp_path):
    cells = counted(tokens_of("2 1 x 5 2\n2 3 x 2 1\n"), tmp_path, 2, "count")
    row = {context: count for (word, context), count in cells.items() if word == "x"}
    assert row == pytest.approx({"1": 2, "2": 4, "3": 1, "5": 1})


def test_no_window_crosses_a_line(tokens_of, tmp_path):
    cells = counted(tokens_of("red apple\nblue whale\n"), tmp_path, 5, "distance")
    assert set(cells) == {("red", "apple"), ("apple", "red"), ("blue", "whale"), ("whale", "blue")}


@pytest.mark.parametrize("kind", [TileBatches, MixedCellBatches])
def test_an_epoch_holds_each_cell_of_a_plain_count_once(lines, tokens, cells, kind):
    expected = Counter()
    for line in lines:
        for at, word in enumerate(line):
            for distance, context in enumerate(line[at + 1 : at + 5], 1):
                expected[word, context] += 1 / distance
                expected[context, word] += 1 / distance
    batches = kind(cells, 999, 0, Share())
    assert matrix(tokens, batches) == pytest.approx(dict(expected), rel=1e-5)
    assert (len(cells), batches.steps) == (len(expected), len(list(batches.epoch(1))))


def test_a_turn_touches_only_the_groups_that_it_names(tokens, cells):
    group_of = dealt_order(len(tokens.vocabulary)) % len(cells.bounds)
    [batch] = TileBatches(cells, 1 << 20, 0, Share(), bundles=True).epoch(0)
    assert len(cells.bounds) > 2
    for words, contexts, _, groups in turns(*batch):
        assert [*set(group_of[words]), *set(group_of[contexts])] == groups


def test_bundles_take_fewer_steps_over_the_same_turns(cells, monkeypatch):
    monkeypatch.setattr("preprocessing.corpus.cell_batches.MOST_CELLS_A_BUNDLE", 3000)
    single, bundled = (TileBatches(cells, 999, 0, Share(), bundles=each) for each in (False, True))
    assert 1 < bundled.steps == len(list(bundled.epoch(2))) < single.steps
    assert max(len(log_counts) for _, log_counts in bundled.epoch(2)) <= 3000
    np.testing.assert_equal(
        *([turn for batch in each.epoch(2) for turn in turns(*batch)] for each in (single, bundled))
    )


def test_a_run_is_a_word_with_up_to_sixteen_that_are_no_rarer(tokens, tmp_path):
    cells = count_cells(tokens, 20, "count", tmp_path, ROOMY)
    rank, sizes = dealt_order(len(tokens.vocabulary)), set()
    for pairs, _ in TileBatches(cells, 1 << 20, 0, Share()).epoch(0):
        words, is_mirrored = np.repeat(pairs["words"], np.diff(pairs["runs"])), pairs["turns"][:, 1].any()
        assert (np.sign(rank[words] - rank[pairs["contexts"]]) == is_mirrored).all()
        sizes |= set(np.diff(pairs["runs"]))
    assert sizes == set(range(1, 17))


def test_workers_share_out_the_cells(tokens, cells):
    first, second = (matrix(tokens, TileBatches(cells, 999, 0, Share(worker, 2))) for worker in (0, 1))
    assert len(first) + len(second) == len(first | second) == len(cells)


def test_counting_in_shards_gives_the_same_cells(tokens, cells, tmp_path, monkeypatch):
    monkeypatch.setattr("preprocessing.corpus.cells._INDEXED_BYTES_A_TOKEN", ROOMY.memory // 2 // 1000)
    sharded = count_cells(tokens, 4, "distance", tmp_path, ROOMY)
    groups = range(len(cells.bounds))
    for diagonal in range(cells.bounds.shape[1] - 1):
        np.testing.assert_equal(sharded.read(diagonal, groups), cells.read(diagonal, groups))
    assert not list(tmp_path.glob("rows-*"))


def test_counts_hold_past_two_to_the_31():
    positions = counting.index_positions(np.array([-1, 0, 1, -1], np.int32), 1, 2)
    earlier = counting.SparseRows(np.array([0, 1]), np.array([0], np.int32), np.array([2**33 * counting.ONE]))
    rows = counting.count_rows(positions, np.array([1]), counting.distance_weights(1, "count"), earlier)
    assert rows.counts.tolist() == [(2**33 + 1) * counting.ONE]


def test_offsets_hold_past_two_to_the_31(tmp_path):
    far = 2**31 + 5
    values = {
        "words": np.int32(7),
        "sizes": np.uint8(1),
        "contexts": np.int32(8),
        "log_counts": np.float32(9),
    }
    for name, value in values.items():
        with (tmp_path / name).open("wb") as file:  # All but the last page is a hole.
            file.seek(value.nbytes * far)
            file.write(value.tobytes())
    np.save(tmp_path / "bounds.npy", [[[0, 0], [far, far], [far + 1, far + 1]]])
    assert [each.tolist() for each in Cells(tmp_path).read(1, [0])] == [[[0, 0], [1, 1]], [7], [1], [8], [9]]


def test_a_full_disk_is_found_before_counting(tokens, tmp_path, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=1000))
    with pytest.raises(UserError, match=r"Counting needs about \d+M of disk"):
        count_cells(tokens, 4, "distance", tmp_path, ROOMY)


def test_kept_batches_are_read_once_and_are_those_of_each_epoch(cells, monkeypatch):
    expected = [batch for number in (3, 4) for batch in TileBatches(cells, 999, 0, Share()).epoch(number)]
    reads, read = [], Cells.read
    monkeypatch.setattr(Cells, "read", lambda *arguments: reads.append(1) or read(*arguments))
    np.testing.assert_equal(
        list(TileBatches(cells, 999, 0, Share(), keeps=True).epochs(range(3, 5))), expected
    )
    assert 2 * len(reads) == len(expected)
