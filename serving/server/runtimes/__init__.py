"""What the server needs of the library that runs a model. Only the modules in this folder import one."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

from preprocessing.console import import_tensorflow_quietly
from serving.server.options import Options
from serving.server.tensor_specs import Arrays, Signature


class LoadedModel(Protocol):
    """One version, loaded and warm."""

    @property
    def signatures(self) -> Mapping[str, Signature]:
        """Those that callers may ask for, by name."""

    @property
    def signature_defs(self) -> Mapping[str, Any]:
        """Each signature as the metadata route shows it: a SignatureDef in JSON's types."""

    @property
    def card(self) -> Mapping[str, Any]:
        """The model card, which is empty for a model that has none."""

    def run(self, signature_name: str, inputs: Arrays) -> Arrays:
        """Called from several threads at once. Strings go in and come out as `bytes` in object arrays.

        A `RestError` reaches the caller with its status, and any other error as 500.
        """

    def close(self) -> None: ...


# Loads a version's folder. The message of an error that it raises is logged, and shown in the status.
Loader = Callable[[str, Options], LoadedModel]


def import_runtime(options: Options) -> Loader:
    if options.runtime == "onnx":
        from serving.server.runtimes.light import LoadedLightModel

        return LoadedLightModel
    import_tensorflow_quietly()
    from serving.server.runtimes.saved_model import LoadedSavedModel

    return LoadedSavedModel
