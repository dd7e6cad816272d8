import numpy as np
import pytest

from serving.server.pieces import MAX_PIECE_BYTES, run_in_pieces

HALF = MAX_PIECE_BYTES // 2


def lengths(inputs):
    return np.array([len(text) for text in inputs["text"]])


def inputs_of(sizes):
    return {"text": np.array([b"x" * size for size in sizes], object), "id": np.arange(len(sizes))}


@pytest.mark.parametrize(
    ("sizes", "calls"),
    [
        ([HALF, HALF], [[0, 1]]),
        ([HALF, HALF, 1, 0], [[0, 1], [2, 3]]),
        ([5 * HALF, 1, 1, 3 * HALF], [[0], [1, 2], [3]]),
    ],
)
def test_each_call_gets_a_bounded_share_of_the_text(sizes, calls):
    seen = []

    def model(inputs):
        seen.append(inputs["id"].tolist())
        return {"length": lengths(inputs)}

    assert run_in_pieces(model, inputs_of(sizes))["length"].tolist() == sizes
    assert seen == calls


@pytest.mark.parametrize(
    "output",
    [lambda sizes: sizes.sum(keepdims=True), lambda sizes: np.ones([len(sizes), sizes.max() % 7])],
    ids=["not by row", "padded"],
)
def test_outputs_that_cannot_be_joined_come_from_one_call(output):
    inputs = inputs_of([HALF, HALF, 3])
    result = run_in_pieces(lambda piece: {"y": output(lengths(piece))}, inputs)
    np.testing.assert_array_equal(result["y"], output(lengths(inputs)), strict=True)
