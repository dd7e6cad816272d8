import asyncio
import threading

import numpy as np

from serving.server.batching import Batcher
from serving.server.pieces import MAX_PIECE_BYTES
from serving.server.tensor_specs import Signature, Tensor

ROWS = {"x": Tensor("int64", None)}
DOUBLE = Signature("double", ROWS, ROWS)
NEGATE = Signature("negate", ROWS, ROWS)
TOTAL = Signature("total", ROWS, ROWS)
FIXED = Signature("double", {"x": Tensor("int64", (1,))}, ROWS)
FUNCTIONS = {"double": lambda x: 2 * x, "negate": np.negative, "total": lambda x: x.sum(keepdims=True)}


def run_queued(requests, cancel=(), merge=True):
    """Queue `requests` behind a busy model, then drain. Returns the answers, and the batches that ran."""
    batches, entered, released = [], threading.Event(), threading.Event()

    def model(name, inputs):
        entered.set()
        released.wait()
        batches.append(inputs["x"].tolist())
        return {"x": FUNCTIONS[name](inputs["x"])}

    async def scenario():
        batcher = Batcher(model, max_batch_size=4, max_enqueued_batches=10, merge=merge)

        def submit(signature, values):
            return asyncio.create_task(batcher.submit(signature, {"x": np.array(values)}))

        lone = submit(DOUBLE, [0])
        assert await asyncio.to_thread(entered.wait, 30)
        tasks = [submit(*request) for request in requests]
        await asyncio.sleep(0)
        for index in cancel:
            tasks[index].cancel()
        released.set()
        await batcher.drain()
        await lone
        return [(await task)["x"].tolist() for index, task in enumerate(tasks) if index not in cancel]

    return asyncio.run(scenario()), batches[1:]


def test_batches_fill_in_order_up_to_their_size():
    answers, batches = run_queued([(DOUBLE, [1]), (DOUBLE, [2, 3]), (DOUBLE, [4, 5]), (DOUBLE, [6])])
    assert answers == [[2], [4, 6], [8, 10], [12]]
    assert batches == [[1, 2, 3], [4, 5, 6]]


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


def test_much_text_runs_in_pieces_unless_merging_is_off():
    texts = np.array([b"a" * MAX_PIECE_BYTES, b"b"], object)
    answers, batches = run_queued([(DOUBLE, texts)])
    assert answers == [list(2 * texts)]
    assert list(map(len, batches)) == [1, 1]
    assert list(map(len, run_queued([(DOUBLE, texts)], merge=False)[1])) == [2]


def test_merging_can_be_switched_off():
    assert run_queued([(DOUBLE, [1]), (DOUBLE, [2])], merge=False)[1] == [[1], [2]]
