"""A classifier in one ONNX file: sentences in, labels out."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from emojify_lite.errors import ModelError
from emojify_lite.inputs import make_input
from emojify_lite.network import Arrays, Network
from emojify_lite.signatures import OUTPUTS, Signatures
from emojify_lite.words import Words

# The text that goes through the graph at once, were each row as long as the longest. It bounds the memory.
_GROUP_BYTES = 2048
_GROUP_ROWS = 32


class Model:
    """The file that `emojify run --onnx FILE` wrote.

    Example:
        model = Model("tickets.onnx")
        model.predict(["I was charged twice"], "labels")["label"]

    `predict` may be called from several threads. One call uses `threads` cores, or all of them with 0. Only
    an encoder gains from more than one.

    Attributes:
        card: The model card: how the model was made, and what it scored.
        labels: The labels, in the order of the `probabilities` signature's columns.
    """

    signatures = tuple(OUTPUTS)

    def __init__(self, path: str | os.PathLike[str], *, threads: int = 1) -> None:
        self.path = os.path.expanduser(path)  # noqa: PTH111  (Messages spell it as the user did.)
        self._network = Network(self.path, threads)
        try:
            metadata = self._network.read_metadata()
            self.card: dict[str, Any] = metadata["card"]
            self.labels: list[str] = self.card["labels"]
            self._signatures, self._words = Signatures(self.card), Words(metadata["tokenizer"])
            self._inputs = {
                name: make_input(metadata["inputs"][name], self._words) for name in self._network.input_names
            }
        except ModelError:
            raise
        except (LookupError, TypeError, ValueError) as error:
            raise ModelError(f"{self.path} is damaged ({error!r:.100}). Copy or export it again.") from None

    def predict(self, texts: Iterable[str | bytes], signature: str = "serving_default") -> Arrays:
        """Answer any number of sentences, a row for each. Strings come back as `str`.

        `signature` is `serving_default`, `labels`, `probabilities` or `embed`.
        """
        return self.run(signature, _encoded(texts))

    def run(self, signature: str, texts: Sequence[bytes]) -> Arrays:
        """As `predict`, for bytes as a server receives them."""
        if signature not in OUTPUTS:
            raise ModelError(
                f"{self.path} has no signature {signature!r}. It has {', '.join(sorted(OUTPUTS))}."
            )
        return self._signatures.spell(signature, texts, self._outputs(OUTPUTS[signature], texts))

    def inputs(self, texts: Sequence[bytes]) -> Arrays:
        """What the graph is fed for one or more sentences."""
        sentences = list(map(self._words.read, texts))
        return {name: make(sentences) for name, make in self._inputs.items()}

    def _outputs(self, names: Sequence[str], texts: Sequence[bytes]) -> Arrays:
        if len(texts) == 1:
            return self._network.run(names, self.inputs(texts))
        if not texts:
            return {name: array[:0] for name, array in self._outputs(names, [b""]).items()}
        outputs: Arrays = {}
        for rows in _groups(texts):
            for name, part in self._network.run(names, self.inputs([texts[row] for row in rows])).items():
                if name not in outputs:
                    outputs[name] = np.empty((len(texts), *part.shape[1:]), part.dtype)
                outputs[name][rows] = part
        return outputs


def _groups(texts: Sequence[bytes]) -> Iterator[list[int]]:
    """Rows of like length go together, so that little is padded."""
    longest_first, start = sorted(range(len(texts)), key=lambda row: -len(texts[row])), 0
    while start < len(texts):
        size = min(1 + _GROUP_BYTES // (1 + len(texts[longest_first[start]])), _GROUP_ROWS)
        yield longest_first[start : start + size]
        start += size


def _encoded(texts: Iterable[Any]) -> list[bytes]:
    if isinstance(texts, str | bytes):
        raise TypeError("texts must be a list of sentences, but it is one string.")
    # Going through a table gives its column names, or whole rows.
    if isinstance(texts, Mapping) or hasattr(type(texts), "columns") or len(getattr(texts, "shape", ())) > 1:
        raise ModelError(f"texts is a whole {type(texts).__name__}. Give its column of sentences.")
    encoded = []
    for row, text in enumerate(texts):
        if not isinstance(text, str | bytes):
            raise ModelError(
                f'Row {row} of texts, counting from 0, is {text!r:.60}. Leave it out, or give "" for it.'
            )
        sentence = text if isinstance(text, str) else text.decode(errors="replace")
        encoded.append(sentence.encode(errors="surrogatepass"))
    return encoded
