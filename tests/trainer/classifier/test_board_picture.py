import numpy as np
import tensorflow as tf
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from trainer.classifier.board import write_report
from trainer.classifier.confusion import draw_confusion
from trainer.classifier.report import make_report


def test_tensorboard_gets_the_confusion_matrix_as_it_was_drawn(tmp_path):
    """Pixels of any type but uint8 are rescaled on the way, which leaves a black square."""
    report = make_report(["a", "b"], ["x", "y"], np.array([0, 1]), np.eye(2))
    write_report(tmp_path, report, step=1)
    (event,) = EventAccumulator(str(tmp_path)).Reload().Tensors("confusion")
    logged = tf.io.decode_png(event.tensor_proto.string_val[-1])
    np.testing.assert_array_equal(logged, draw_confusion(["a", "b"], report["confusion"]))
