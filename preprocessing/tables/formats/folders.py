"""A folder for each label and a file for each text, as `keras.utils.text_dataset_from_directory` has it."""

from pathlib import Path

from preprocessing.errors import UserError
from preprocessing.files.reading import MAX_LINE_CHARACTERS, is_clutter, open_member
from preprocessing.files.tally import Tally
from preprocessing.tables.rows import Grid, grid_of_records

_SPLITS = {"train", "training", "test", "testing", "dev", "eval", "val", "valid", "validation"}


def read(folder: Path, encoding: str) -> Grid:
    inside = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    files = [file for file in inside if not is_clutter(file)]
    labelled = [file for file in files if len(file.parts) > 1]
    # Keras reads only .txt. Collections such as 20 Newsgroups have no suffixes at all.
    texts = [file for file in labelled if file.suffix.lower() == ".txt"] or labelled
    labels = {file.parts[0] for file in texts}
    if not labels:
        raise UserError(f"{folder} is a folder with no folder for each label. Name a file in it.")
    if {label.casefold() for label in labels} <= _SPLITS:
        raise UserError(
            f"{folder} has the folders {', '.join(sorted(labels))}, which are no labels. Name one of them."
        )
    tally, kept = Tally(str(folder), unit="", item="file"), set(texts)
    for file in files:
        if file not in kept:
            tally.add(
                "not ending in .txt" if len(file.parts) > 1 else "in no label's folder", repr(str(file))
            )
    tally.report()
    records = (
        {"text": _text(folder / file, encoding), "label": file.parts[0], "file": file.as_posix()}
        for file in texts
    )
    return grid_of_records("a folder for each label", enumerate(records, 1), str(folder), "file")


def _text(path: Path, encoding: str) -> str:
    text = ""
    with open_member(path) as member:
        for chunk in member.chunks(encoding):
            text += chunk
            if len(text) > MAX_LINE_CHARACTERS:
                raise UserError(f"{path} is longer than the limit of {MAX_LINE_CHARACTERS:,} characters.")
    return text.strip()
