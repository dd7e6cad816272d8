import asyncio
import threading

import numpy as np
import pytest

from serving.server.batching import Batcher
from serving.server.slices import MAX_SLICE_BYTES, MAX_SLICE_ROWS
from serving.server.tensor_specs import Signature, Tensor

ROWS = {"x": Tensor("int64", None)}
DOUBLE = Signature("double", ROWS, ROWS)
NEGATE = Signature("negate", ROWS, ROWS)
TOTAL = Signature("total", ROWS, ROWS)
FIXED = Signature("double", {"x": Tensor("int64", (1,))}, ROWS)
FUNCTIONS = {
    "double": lambda x: 2 * x,
    "negate": np.negative,
    "total": lambda x: x.sum(keepdims=True),
    "pad": lambda x: np.ones([len(x), x.max() % 7]),
}


def run_queued(requests, cancel=(), merge=True):
    """Queue `requests` behind a busy model, then drain. Returns the answers, and the batches that ran."""
    batches, entered, released = [], threading.Event(), threading.Event()

    def model(name, inputs):
        entered.set()
        released.wait()
        batches.append(inputs["x"].tolist())
        return {"x": FUNCTIONS[name](inputs["x"])}

    async def scenario():
        batcher = Batcher(model, max_waiting_rows=10_000, merge=merge)

        def submit(signature, values):
            return batcher.submit(signature, {"x": np.array(values)})

        lone = submit(DOUBLE, [0])
        assert await asyncio.to_thread(entered.wait, 30)
        tasks = [submit(*request) for request in requests]
        for index in cancel:
            tasks[index].cancel()
        released.set()
        await batcher.drain()
        await lone
        return [(await task)["x"].tolist() for index, task in enumerate(tasks) if index not in cancel]

    return asyncio.run(scenario()), batches[1:]


def test_batches_fill_up_to_the_size_of_a_slice():
    half = MAX_SLICE_ROWS // 2
    answers, batches = run_queued([(DOUBLE, [value] * half) for value in (1, 2, 3)])
    assert answers == [[value] * half for value in (2, 4, 6)]
    assert batches == [[1] * half + [2] * half, [3] * half]


def test_turns_go_to_the_shortest_request_and_to_the_oldest_alternately():
    slice_counts = {1: 4, 2: 2, 3: 1}
    requests = [(DOUBLE, [value] * count * MAX_SLICE_ROWS) for value, count in slice_counts.items()]
    answers, batches = run_queued(requests)
    assert answers == [[2 * value for value in values] for _, values in requests]
    assert [batch[0] for batch in batches] == [3, 1, 2, 1, 2, 1, 1]


@pytest.mark.parametrize("name", ["total", "pad"])
def test_slices_whose_outputs_cannot_be_joined_run_again_as_one(name):
    values = np.arange(MAX_SLICE_ROWS + 1)
    answers, _ = run_queued([(Signature(name, ROWS, ROWS), values)])
    assert answers == [FUNCTIONS[name](values).tolist()]


def test_only_requests_of_one_signature_and_shape_are_merged():
    answers, batches = run_queued(
        [(DOUBLE, [1]), (NEGATE, [2]), (DOUBLE, [[3]]), (DOUBLE, [4]), (NEGATE, [5])]
    )
    assert answers == [[2], [-2], [[6]], [8], [-5]]
    assert batches == [[1, 4], [2, 5], [[3]]]


def test_scalars_and_fixed_sizes_run_alone():
    assert run_queued([(DOUBLE, 1), (DOUBLE, 2), (FIXED, [3]), (FIXED, [4])])[1] == [1, 2, [3], [4]]


def test_outputs_that_are_not_by_row_are_never_shared_out():
    assert run_queued([(TOTAL, [1, 2]), (TOTAL, [10, 20])])[0] == [[3], [30]]


def test_a_cancelled_request_is_not_run():
    assert run_queued([(DOUBLE, [1]), (DOUBLE, [2]), (DOUBLE, [3])], cancel=[1]) == ([[2], [6]], [[1, 3]])


def test_much_text_runs_in_slices_unless_merging_is_off():
    texts = np.array([b"a" * MAX_SLICE_BYTES, b"b"], object)
    answers, batches = run_queued([(DOUBLE, texts)])
    assert answers == [list(2 * texts)]
    assert list(map(len, batches)) == [1, 1]
    assert list(map(len, run_queued([(DOUBLE, texts)], merge=False)[1])) == [2]


def test_merging_can_be_switched_off():
    assert run_queued([(DOUBLE, [1]), (DOUBLE, [2])], merge=False)[1] == [[1], [2]]
