"""Writes fixtures.tar.xz: jobs and exports that the release made, and what it answered. See README.md."""

import io
import shutil
import sys
import tarfile
import zipfile
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

import orjson

import trainer
from preprocessing.vectors import read_vectors, score_pairs

from .driving import ARCHIVE, answers_of, emojify, read_json, require_release, watching_epochs
from .inputs import SENTENCES, write_inputs

# Whatever need not be small is left at its default, so that a change of default meets these jobs.
EMBED = "--corpus inputs/corpus.txt --dim 8 --threads 1"
TABLES = "--train inputs/train.csv --test inputs/test.csv"
VALID = "--valid inputs/valid.csv"
HYBRID = f"{TABLES} --vectors inputs/vectors.vec --lstm-units 8"
# Wide and quick enough to converge, since the score of a half-trained LSTM differs from CPU to CPU.
CLASSIC = f"{TABLES} {VALID} --vectors inputs/vectors.vec --lstm-units 32 --learning-rate 0.01"
CHINESE = "--train inputs/chinese-train.csv --valid inputs/chinese-valid.csv --vectors inputs/chinese.vec"

FINISHED = {
    "glove": f"embed {EMBED}",
    "skipgram": f"embed {EMBED} --model skipgram --subsample 0",
    "cbow": f"embed {EMBED} --model cbow --subsample 0",
    "softmax": f"embed {EMBED} --model softmax",
    "hybrid": f"classify {HYBRID}",
    "classic": f"classify {CLASSIC} --architecture classic",
    "chinese": f"classify {CHINESE} --lstm-units 8",
    "run": f"run {TABLES} {VALID} --init-vectors inputs/vectors.vec --lstm-units 8 --threads 1",
}
# Each command, and the fit and the epoch, both from 0, at whose start it is stopped.
STOPPED = {
    "stopped-glove": (FINISHED["glove"], (0, 2)),
    "stopped-skipgram": (FINISHED["skipgram"], (0, 1)),
    "stopped-hybrid": (f"classify {HYBRID} --epochs 6", (2, 3)),
    "stopped-classic": (f"{FINISHED['classic']} --epochs 30", (0, 2)),
    "stopped-tune-classify": (f"tune classify {HYBRID} {VALID} --epochs 4 --max-trials 3", (2, 1)),
    "stopped-tune-embed": (f"tune embed {EMBED} --pairs inputs/pairs.txt --max-trials 3", (2, 1)),
}


def main():
    require_release()
    with TemporaryDirectory() as scratch, chdir(scratch):
        write_inputs(Path("inputs"))
        jobs = {name: finish(name, command) for name, command in FINISHED.items()}
        jobs |= {name: stop(name, *plan) for name, plan in STOPPED.items()}
        exports = {name: answers_of(f"exports/{name}", SENTENCES) for name in export_names()}
        recorded = {"sentences": SENTENCES, "jobs": jobs, "exports": exports}
        Path("recorded.json").write_bytes(orjson.dumps(recorded, option=orjson.OPT_INDENT_2))
        pack()


def in_job(name, command):
    export = "" if "--corpus" in command else f" --export-dir exports/{name}"
    return f"{command} --job-dir jobs/{name}{export}"


def finish(name, command):
    emojify(command := in_job(name, command))
    record = {"command": command, "metrics": read_json(f"jobs/{name}/metrics.json")}
    if (path := Path("jobs", name, "vectors.bin")).exists():
        vectors = read_vectors(path)
        record |= {"words": list(vectors.words), "vectors": vectors.matrix.tolist()}
        record["pairs"] = score_pairs(vectors, "inputs/pairs.txt").score
    return record


def stop(name, command, stop_at):
    """Leave the job as Ctrl-C does, and record how the release itself finishes it."""
    job = Path("jobs", name)
    with watching_epochs(stop_at):
        try:
            emojify(in_job(name, command))
        except SystemExit as stopped:
            assert stopped.code == 130
        else:
            sys.exit(f"{name} ended before it could be stopped.")
    shutil.copytree(job, "aside")
    with watching_epochs() as fits:
        record = finish(name, command) | {"fits": fits}
    shutil.rmtree(job)
    shutil.rmtree(f"exports/{name}", ignore_errors=True)
    Path("aside").rename(job)
    return record


def export_names():
    """Adds the quantised export, from a copy of the hybrid job, to those that the jobs have made."""
    shutil.copytree("jobs/hybrid", "aside")
    emojify(f"{FINISHED['hybrid']} --job-dir aside --export-dir exports/quantised --quantize")
    shutil.rmtree("aside")
    return sorted(path.name for path in Path("exports").iterdir())


def pack():
    """TensorBoard's event files are left out, because they name the host."""
    with tarfile.open(ARCHIVE, "w:xz", preset=9) as archive:
        for path in sorted(Path().rglob("*")):
            entry = tarfile.TarInfo(path.as_posix())
            if path.is_dir():
                entry.type, entry.mode = tarfile.DIRTYPE, 0o755
                archive.addfile(entry)
            elif "tfevents" not in path.name:
                require_portable(path)
                entry.size = path.stat().st_size
                archive.addfile(entry, io.BytesIO(path.read_bytes()))


def require_portable(path):
    contents = [path.read_bytes()]
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as members:
            contents += map(members.read, members.namelist())
    folders = [gettempdir(), sys.prefix, Path(trainer.__file__).parents[1], Path(__file__).parent]
    for folder in folders:
        if any(f"{folder}/".encode() in content for content in contents):
            sys.exit(f"{path} holds {folder}, which is a path of this machine.")


if __name__ == "__main__":
    main()
