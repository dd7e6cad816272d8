import numpy as np
import tensorflow as tf

from preprocessing.corpus.vocabulary import Vocabulary
from preprocessing.lanes import as_rows, padded_width
from trainer.models.engines.engine import KernelEngine, TensorEngine, choose_engine
from trainer.models.engines.in_place import call_in_place, can_write_in_place
from trainer.models.glove import Glove


def test_a_write_reaches_its_variable_and_no_copy_of_it():
    def write(arrays, _):
        arrays[0][0] += 1
        return 0.0

    variable, other = tf.Variable(tf.zeros(64)), tf.Variable(tf.zeros(64))
    step = tf.function(lambda: call_in_place(write, [variable], ()), autograph=False)
    step()
    other.assign(variable)
    snapshot = variable.read_value()
    step()
    assert can_write_in_place()
    assert [float(each[0]) for each in (variable, other, snapshot)] == [2, 1, 1]


def test_where_writes_do_not_show_the_tensor_engine_takes_over(monkeypatch, caplog):
    monkeypatch.setattr("trainer.models.engines.engine.can_write_in_place", lambda: False)
    assert isinstance(Glove(Vocabulary(["a", "b"], [2, 1]), 4).step_engine, TensorEngine)
    assert "tensor engine" in caplog.text


def test_a_gpu_does_not_change_the_default_engine(monkeypatch):
    monkeypatch.setattr(tf.config, "list_logical_devices", lambda *_: ["GPU:0"])
    assert isinstance(choose_engine("auto", has_kernel=True), KernelEngine)


def test_any_size_is_padded_to_whole_blocks():
    assert [padded_width(dim) for dim in (1, 50, 100, 300)] == [16, 64, 112, 320]
    for dim in range(1, 2000):
        width = padded_width(dim)
        assert dim <= width < dim + 64
        assert as_rows(np.zeros((3, width), np.float32)).shape == (3,)
