"""One way to answer in a process, for `benchmarks.light`. It imports nothing that this way does not need.

It prints a line once it has answered, and then the seconds of each row of standard input and its peak memory.
"""

import json
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path

Predict = Callable[[list[str]], object]


def saved_model(path: str) -> Predict:
    from serving.saved_model import ExportedModel

    return ExportedModel(path).predict


def light(path: str) -> Predict:
    from emojify_lite import Model

    return Model(path).predict


def fast_text(path: str) -> Predict:
    import fasttext

    model, words = fasttext.load_model(path), re.compile(r"\w+|\S").findall
    return lambda texts: model.predict([" ".join(words(text.lower())) for text in texts], k=5)


def main() -> None:
    way, path = sys.argv[1:]
    predict = {each.__name__: each for each in (saved_model, light, fast_text)}[way](path)
    predict(["I was charged twice"])
    print("Answered", flush=True)
    seconds = []
    for text in json.load(sys.stdin):
        started = time.perf_counter()
        predict([text])
        seconds.append(time.perf_counter() - started)
    peak = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024
    print(json.dumps([seconds, peak]))


if __name__ == "__main__":
    main()
