"""The requests that a server replays before a version takes traffic.

The file is a TFRecord of `PredictionLog` messages. The few fields that it needs are declared here, because
tensorflow-serving-api pins a TensorFlow of its own.
"""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format
from google.protobuf.message import DecodeError
from tensorflow.core.framework.tensor_pb2 import TensorProto

from preprocessing.errors import UserError

WARMUP_FILE = "assets.extra/tf_serving_warmup_requests"
MAX_RECORDS = 1000  # TensorFlow Serving's limit.

Request = tuple[str, Mapping[str, np.ndarray]]

# On the wire a map is a list of pairs, and a nested TensorProto is its bytes.
_SCHEMA = """
name: "warmup.proto" syntax: "proto3"
message_type { name: "PredictionLog" field { name: "predict_log" number: 6 type_name: "PredictLog" } }
message_type { name: "PredictLog" field { name: "request" number: 1 type_name: "PredictRequest" } }
message_type {
  name: "PredictRequest"
  field { name: "model_spec" number: 1 type_name: "ModelSpec" }
  field { name: "inputs" number: 2 type_name: "Input" label: LABEL_REPEATED }
}
message_type { name: "ModelSpec" field { name: "signature_name" number: 3 type: TYPE_STRING } }
message_type {
  name: "Input"
  field { name: "key" number: 1 type: TYPE_STRING }
  field { name: "value" number: 2 type: TYPE_BYTES }
}
"""


def _prediction_log_class() -> Any:
    pool = descriptor_pool.DescriptorPool()
    pool.Add(text_format.Parse(_SCHEMA, descriptor_pb2.FileDescriptorProto()))
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("PredictionLog"))


_PredictionLog = _prediction_log_class()


def write_warmup(version_folder: Path, requests: Iterable[Request]) -> None:
    """Write predict requests, each a signature's name and its inputs."""
    path = version_folder / WARMUP_FILE
    path.parent.mkdir(exist_ok=True)
    with tf.io.TFRecordWriter(str(path)) as writer:
        for signature_name, inputs in requests:
            log = _PredictionLog()
            request = log.predict_log.request
            request.model_spec.signature_name = signature_name
            for name, array in inputs.items():
                request.inputs.add(key=name, value=tf.make_tensor_proto(array).SerializeToString())
            writer.write(log.SerializeToString())


def read_warmup(version_folder: str | Path) -> Iterator[tuple[str, dict[str, np.ndarray]]]:
    """Yield a version's predict requests, if it has any. Records of other kinds are passed over."""
    path = Path(version_folder, WARMUP_FILE)
    if not path.exists():
        return
    try:
        for number, record in enumerate(tf.data.TFRecordDataset(str(path)).as_numpy_iterator(), 1):
            if number > MAX_RECORDS:
                raise UserError(f"{path} has more than {MAX_RECORDS} records. Keep fewer.")
            log = _PredictionLog.FromString(record)
            if log.HasField("predict_log"):
                request = log.predict_log.request
                inputs = {
                    entry.key: tf.make_ndarray(TensorProto.FromString(entry.value))
                    for entry in request.inputs
                }
                yield request.model_spec.signature_name or "serving_default", inputs
    except (tf.errors.DataLossError, DecodeError) as error:
        raise UserError(
            f"{path} is not a whole TFRecord of PredictionLog. Export the model again."
        ) from error
