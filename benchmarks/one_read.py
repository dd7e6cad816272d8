"""Read one file in a fresh process, and print the CPU time and the memory that it took beyond the imports."""

import json
import resource
import sys
import time
from collections.abc import Callable
from typing import Any

import psutil

from preprocessing.corpus.sources import read_chunks
from preprocessing.tables import LabelledTexts, read_labelled
from preprocessing.vectors import WordVectors, read_vectors


def reader(name: str) -> Callable[..., Any]:
    if name == "gensim":
        from gensim.models import KeyedVectors

        return lambda path: KeyedVectors.load_word2vec_format(path, no_header=True)
    if name == "corpus":
        return lambda path: sum(map(len, read_chunks([path])))
    return read_vectors if name == "vectors" else read_labelled


def sizes(result: Any) -> dict[str, int]:
    """The bytes of the matrix, and of all that the result holds."""
    if isinstance(result, WordVectors):
        index = {word: row for row, word in enumerate(result.words)}
        held = sum(map(sys.getsizeof, [result.words, index, *index, *index.values()]))
        return {"matrix": result.matrix.nbytes, "result": result.matrix.nbytes + held}
    if isinstance(result, LabelledTexts):
        return {"result": sum(map(sys.getsizeof, [result.texts, result.labels, *result.texts]))}
    return {"result": 0} if isinstance(result, int) else {"matrix": result.vectors.nbytes}


def main(name: str, path: str, max_vocab: str | None = None) -> None:
    read = reader(name)
    idle, started = psutil.Process().memory_info().rss, time.process_time()
    result = read(path, max_vocab=int(max_vocab)) if max_vocab else read(path)
    seconds = time.process_time() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 - idle
    print(json.dumps({"seconds": seconds, "peak": peak, **sizes(result)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
