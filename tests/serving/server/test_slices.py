import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from serving.server.slices import MAX_SLICE_BYTES, MAX_SLICE_ROWS, cut, stack, whole

HALF = MAX_SLICE_BYTES // 2


def slices_of(sizes):
    return cut(
        whole({"text": np.array([b"x" * size for size in sizes], object), "id": np.arange(len(sizes))})
    )


@pytest.mark.parametrize(
    ("sizes", "rows"),
    [
        ([HALF, HALF], [2]),
        ([HALF, HALF, 1, 0], [2, 2]),
        ([5 * HALF, 1, 1, 3 * HALF], [1, 2, 1]),
        ([1] * (MAX_SLICE_ROWS + 1), [MAX_SLICE_ROWS, 1]),
    ],
)
def test_a_slice_is_as_long_as_its_limits_allow(sizes, rows):
    assert [part.rows for part in slices_of(sizes)] == rows


@given(st.lists(st.integers(0, 3 * HALF), min_size=1, max_size=12))
def test_slices_hold_each_row_once_and_only_a_lone_row_is_too_large(sizes):
    slices = slices_of(sizes)
    assert stack([part.inputs for part in slices])["id"].tolist() == list(range(len(sizes)))
    assert all(part.rows == 1 or part.text_bytes <= MAX_SLICE_BYTES for part in slices)
