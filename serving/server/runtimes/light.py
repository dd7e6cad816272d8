"""A version's ONNX file, run by `emojify_lite`."""

import posixpath
from typing import Any

from numpy import frompyfunc
from numpy.typing import NDArray

from emojify_lite import Model
from preprocessing.files.transfer import local_copy
from serving.server.options import Options
from serving.server.tensor_specs import Arrays, Signature, Tensor
from serving.versions import ONNX_FILE, has_light_model

_TEXT = Tensor("string", (None,))
_DATA_TYPES = {"string": "DT_STRING", "float32": "DT_FLOAT"}
_encode: Any = frompyfunc(str.encode, 1, 1)


class LoadedLightModel:
    def __init__(self, folder: str, options: Options) -> None:
        if not has_light_model(folder):
            raise FileNotFoundError(f"{folder} has no {ONNX_FILE}. Run its job again with --onnx FILE.")
        with local_copy(posixpath.join(folder, ONNX_FILE)) as file:
            self._model = Model(file, threads=options.tensorflow_intra_op_parallelism)
        self.card = self._model.card
        # One answer from each signature both warms it and shows its outputs.
        self.signatures = {
            name: Signature(name, {"text": _TEXT}, _tensors(self._model.run(name, [b"Warm up, please."])))
            for name in self._model.signatures
        }
        self.signature_defs = {name: _definition(each) for name, each in self.signatures.items()}

    def run(self, signature_name: str, inputs: Arrays) -> Arrays:
        outputs = self._model.run(signature_name, inputs["text"].tolist())
        return {name: _encode(array) if _is_text(array) else array for name, array in outputs.items()}

    def close(self) -> None:
        del self._model


def _is_text(array: NDArray[Any]) -> bool:
    return array.dtype == object


def _tensors(outputs: Arrays) -> dict[str, Tensor]:
    return {
        name: Tensor("string" if _is_text(array) else array.dtype.name, (None, *array.shape[1:]))
        for name, array in outputs.items()
    }


def _definition(signature: Signature) -> dict[str, Any]:
    def described(name: str, tensor: Tensor) -> dict[str, Any]:
        axes = [{"size": str(-1 if size is None else size), "name": ""} for size in tensor.shape or ()]
        return {
            "name": f"{signature.name}_{name}:0",
            "dtype": _DATA_TYPES[tensor.dtype],
            "tensor_shape": {"dim": axes, "unknown_rank": False},
        }

    return {
        "inputs": {name: described(name, each) for name, each in signature.inputs.items()},
        "outputs": {name: described(name, each) for name, each in signature.outputs.items()},
        "method_name": "tensorflow/serving/predict",
        "defaults": {},
    }
