"""Reading files: speed and memory against gensim, growth with size, and the agreement of scores.

python -m benchmarks.reading --glove glove.6B.50d.txt --corpus wiki-en.tok --word-tests FOLDER
"""

import csv
import json
import re
import tempfile
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any, Literal
from xml.sax.saxutils import escape

import cyclopts

from benchmarks.measure import EMOJIFY, PYTHON, measure, print_table

Part = Literal["loading", "fasttext", "neighbors", "growth", "scores"]
NEIGHBOR_WORDS = 72_547
REPEATS = 5


def read_once(reader: str, path: Path, *max_vocab: int) -> dict[str, float]:
    return json.loads(measure([PYTHON, "-m", "benchmarks.one_read", reader, path, *max_vocab]).stdout)


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.0f} MB"


def convert(glove: Path, words: int, output: Path) -> Path:
    measure([*EMOJIFY, "convert", "--vectors", glove, "--max-vocab", words, "--output", output])
    return output


def loading(glove: Path) -> None:
    runs = {"Emojify": read_once("vectors", glove), "gensim": read_once("gensim", glove)}
    print_table(
        ["Loading text", "Time", "Speed", "Peak above idle", "Peak / matrix"],
        (
            [
                name,
                f"{run['seconds']:.1f} s",
                f"{runs['gensim']['seconds'] / run['seconds']:.1f}x",
                megabytes(run["peak"]),
                f"{run['peak'] / run['matrix']:.1f}",
            ]
            for name, run in runs.items()
        ),
    )


def fasttext(corpus: Path, folder: Path) -> None:
    """The model is barely trained, since only its size matters."""
    path = folder / "model.fasttext.bin"
    flags = "--tokenizer whitespace --subwords 3-6 --dim 300 --min-count 1 --max-vocab 200000 --max-steps 1"
    measure([*EMOJIFY, "embed", "--corpus", corpus.resolve(), *flags.split(), "--output", path], cwd=folder)
    runs = {words: read_once("vectors", path, words) for words in (1_000, 50_000, 200_000)}
    print_table(
        [f"Words read of {megabytes(path.stat().st_size)}", "Time", "Peak above idle"],
        ([f"{words:,}", f"{run['seconds']:.1f} s", megabytes(run["peak"])] for words, run in runs.items()),
    )


def neighbors(glove: Path, folder: Path) -> None:
    path = convert(glove, NEIGHBOR_WORDS, folder / "neighbors.bin")
    question = f"K.load_word2vec_format({str(path)!r}, binary=True).most_similar('king')"
    commands: dict[str, list[Any]] = {
        "Emojify": [*EMOJIFY, "neighbors", "king", "--vectors", path],
        "gensim": [PYTHON, "-c", f"from gensim.models import KeyedVectors as K; print({question})"],
    }
    rounds = [
        {name: measure(command).cpu_seconds for name, command in commands.items()} for _ in range(REPEATS)
    ]
    times = {name: median(each[name] for each in rounds) for name in commands}
    rows = ([name, f"{time:.2f} s", f"{times['gensim'] / time:.1f}x"] for name, time in times.items())
    print_table(["neighbors", "Whole command", "Speed"], rows)


def sentences(corpus: Path, count: int) -> Iterator[str]:
    with corpus.open(encoding="utf-8") as lines:
        pieces = (piece for line in lines for piece in re.findall(r"(?:\S+ ){11}\S+", line))
        yield from islice(pieces, count)


def write(path: Path, pieces: Iterable[str]) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(pieces)
    return path


def write_csv(path: Path, texts: Iterable[str]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows((text, at % 20) for at, text in enumerate(texts))
    return path


def dump(texts: Iterable[str]) -> Iterator[str]:
    yield "<mediawiki><page><text>"
    for at, text in enumerate(texts, 1):
        yield escape(f"{text} [[page|link]] '''bold'''<ref>{{{{cite|{at}}}}}</ref>\n")
        yield "" if at % 50 else "</text></page><page><text>"
    yield "</text></page></mediawiki>"


def inputs(glove: Path, corpus: Path, folder: Path, scale: int) -> dict[str, tuple[str, Path]]:
    rows = 45_000 * scale
    records = (
        json.dumps({"text": text, "label": at % 20}) for at, text in enumerate(sentences(corpus, rows))
    )
    table = write_csv(folder / "rows.csv", sentences(corpus, rows))
    one_line = (text + " " for text in sentences(corpus, 120_000 * scale))
    return {
        "Vectors, text": ("vectors", convert(glove, 40_000 * scale, folder / "vectors.txt")),
        "Vectors, binary": ("vectors", convert(glove, 40_000 * scale, folder / "vectors.bin")),
        "Labelled CSV": ("labelled", table),
        "Labelled JSON Lines": ("labelled", write(folder / "rows.jsonl", (line + "\n" for line in records))),
        "Corpus, one line": ("corpus", write(folder / "line.txt", one_line)),
        "Corpus, CSV column": ("corpus", table),
        "Corpus, MediaWiki": ("corpus", write(folder / "dump.xml", dump(sentences(corpus, 5_000 * scale)))),
    }


def growth(glove: Path, corpus: Path, folder: Path) -> None:
    small = {name: read_once(*source) for name, source in inputs(glove, corpus, folder, 1).items()}
    rows = []
    for name, (reader, path) in inputs(glove, corpus, folder, 10).items():
        run, before = read_once(reader, path), small[name]["seconds"]
        times = f"{before:.2f} s", f"{run['seconds']:.2f} s", f"{run['seconds'] / before:.1f}"
        result = megabytes(run["result"]) if run["result"] else "streamed"
        rows.append([name, megabytes(path.stat().st_size), *times, megabytes(run["peak"]), result])
    print_table(["Reader", "File", "A tenth", "Whole", "Ratio", "Peak above idle", "Result"], rows)


def scores(glove: Path, word_tests: Path, folder: Path) -> None:
    from gensim.models import KeyedVectors  # Last, so that its size is in no child's peak.

    path = convert(glove, 400_000, folder / "scored.bin")
    theirs: Any = KeyedVectors.load_word2vec_format(str(path), binary=True)
    rows = []
    for test in sorted(word_tests.glob("*.txt")):
        if "analog" in test.name:
            score, sections = theirs.evaluate_word_analogies(str(test), restrict_vocab=30_000)
            flag, covered = "--analogies", f"{len(sections[-1]['correct'] + sections[-1]['incorrect']):,}"
        else:
            _, spearman, percent_unknown = theirs.evaluate_word_pairs(str(test))
            flag, score, covered = "--pairs", spearman.statistic, f"{100 - percent_unknown:.1f}%"
        printed = measure([*EMOJIFY, "evaluate", "--vectors", path, flag, test]).stdout
        rows.append([test.stem, printed.removeprefix(f"{test}: ").strip(), f"{score:.4f} on {covered}"])
    print_table(["Test", "evaluate", "gensim"], rows)


def main(*, glove: Path, corpus: Path, word_tests: Path, only: list[Part] | None = None) -> None:
    """Print a table for each part.

    Args:
        glove: glove.6B.50d.txt.
        corpus: About 100 MB of words between spaces, a paragraph a line.
        word_tests: A folder of .txt files of rated pairs, and of analogies with "analog" in their names.
        only: Run just this part. May be repeated.
    """
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        parts = {
            "loading": lambda: loading(glove),
            "fasttext": lambda: fasttext(corpus, folder),
            "neighbors": lambda: neighbors(glove, folder),
            "growth": lambda: growth(glove, corpus, folder),
            "scores": lambda: scores(glove, word_tests, folder),
        }
        for part, run in parts.items():
            if not only or part in only:
                run()


if __name__ == "__main__":
    cyclopts.run(main)
