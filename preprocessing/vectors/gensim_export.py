"""Making gensim's vectors. gensim is no dependency, so it is imported only here, and only on use."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from preprocessing.errors import UserError


def gensim_models() -> Any:
    try:
        from gensim import models
    except ImportError as error:
        raise UserError(
            f"gensim cannot be imported ({error}). Install it with: pip install gensim"
        ) from error
    return models


def filled(empty: Any, words: list[str], matrix: NDArray[np.float32], counts: Any = None) -> Any:
    """Give a new `KeyedVectors` its own copy of the words. gensim cannot save them without counts."""
    empty.index_to_key, empty.next_index = list(words), len(words)
    empty.key_to_index = {word: row for row, word in enumerate(words)}
    empty.vectors = matrix.copy()
    empty.expandos["count"] = np.arange(len(words), 0, -1) if counts is None else counts.copy()
    return empty
