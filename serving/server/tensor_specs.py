"""What the server needs to know of a signature, free of TensorFlow's types."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Tensor:
    """`dtype` is TensorFlow's name for the type. In `shape`, None stands for any size, or for any rank."""

    dtype: str
    shape: tuple[int | None, ...] | None

    def admits(self, shape: tuple[int, ...]) -> bool:
        if self.shape is None:
            return True
        return len(shape) == len(self.shape) and all(
            wanted in (None, size) for wanted, size in zip(self.shape, shape, strict=True)
        )

    @property
    def may_have_rows(self) -> bool:
        return self.shape is None or self.shape[:1] == (None,)


@dataclass(frozen=True)
class Signature:
    name: str
    inputs: Mapping[str, Tensor]
    outputs: Mapping[str, Tensor]

    @cached_property
    def batchable(self) -> bool:
        return all(tensor.may_have_rows for tensor in (*self.inputs.values(), *self.outputs.values()))


def row_count(arrays: Arrays) -> int | None:
    """The first dimension that all of the arrays share, if they do."""
    sizes = {len(array) if array.ndim else None for array in arrays.values()}
    return sizes.pop() if len(sizes) == 1 else None
