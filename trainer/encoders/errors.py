"""Why an encoder cannot be used."""

from importlib.util import find_spec

from preprocessing.errors import UserError

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_EXTRA = ("keras_hub", "huggingface_hub", "safetensors", "sentencepiece")


class UnusableEncoderError(UserError):
    def __init__(self, cause: str) -> None:
        super().__init__(
            f"The encoder cannot be used: {cause}. Choose another, such as {ENGLISH} for English or "
            f"{MULTILINGUAL} for other languages."
        )


def require_extra() -> None:
    if not all(map(find_spec, _EXTRA)):
        raise UserError("A pretrained encoder needs more packages. Install them: pip install '.[encoder]'")
