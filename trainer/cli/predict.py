"""`predict`: sentences to emoji, from an export or from a server."""

import logging
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from preprocessing.console import import_tensorflow_quietly, progress_bar
from preprocessing.errors import UserError
from preprocessing.files.addresses import default_export_dir
from preprocessing.files.atomic import replacing
from trainer.cli.app import app

if TYPE_CHECKING:
    from serving.client import Prediction

logger = logging.getLogger(__name__)

Predictor = Callable[[list[str]], list["Prediction"]]

_CHUNK_ROWS = 256


@app.command
def predict(
    *text: Annotated[str, Parameter(help="Sentences, each in quotes.")],
    input: Path | None = None,
    output: Path | None = None,
    format: Literal["text", "csv", "jsonl"] | None = None,
    export_dir: str | None = None,
    url: str | None = None,
    text_column: str | None = None,
    encoding: str = "utf-8",
) -> None:
    """Give sentences their emoji, from an export or from a server.

    Args:
        input: A file with a sentence a line, or a table.
        output: The file to write, in place of standard output.
        format: By default --output's suffix decides; else it is csv for --input and text for sentences.
        export_dir: A folder of versions, or one version. Default: saved_models/emojify.
        url: A server, such as http://localhost:8501, or a model on it: .../v1/models/NAME.
        text_column: The column of a table that holds the text: a name, or 1, 2...
        encoding: Encoding of --input.
    """
    from trainer.cli.prediction_files import format_of, started, write_predictions

    if bool(text) == bool(input):
        raise UserError('Give either sentences or --input FILE, as in: predict "pizza tonight?"')
    if export_dir is not None and url is not None:
        raise UserError("Give either --export-dir or --url, not both.")
    if output:
        _check_output(output, input)
    format = format or (format_of(output) if output else "csv" if input else "text")
    sentences: Iterable[str] = [os.fsencode(sentence).decode(errors="replace") for sentence in text]
    if input:
        from preprocessing.tables import read_texts

        # A file that cannot be read is refused before the seconds that a model takes to load.
        sentences = started(read_texts(input, encoding=encoding, text_column=text_column))

    with ExitStack() as stack:
        predictor = _remote(url, stack) if url is not None else _local(export_dir, stack)
        if output is None:
            sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]  # Some locales lack emoji.
            write_predictions(_rows(sentences, predictor), sys.stdout, format)
            return
        with replacing(output) as partial, partial.open("w", encoding="utf-8", newline="") as file:
            write_predictions(_with_progress(_rows(sentences, predictor)), file, format)
    logger.info("Wrote %s.", output)


def _check_output(output: Path, input: Path | None) -> None:
    if output.exists() and not output.is_file():
        raise UserError(f"--output {output} is not a file. Name one, or leave the flag out to print.")
    if input and output.exists() and output.samefile(input):
        raise UserError(f"--output would replace the input, {input}. Give another name.")


def _remote(url: str, stack: ExitStack) -> Predictor:
    from serving.client import Client

    return stack.enter_context(Client(url, chunk_size=_CHUNK_ROWS)).predict


def _local(export_dir: str | None, stack: ExitStack) -> Predictor:
    import_tensorflow_quietly()
    from serving.client import Prediction
    from serving.saved_model import ExportedModel

    model = stack.enter_context(ExportedModel(export_dir or default_export_dir()))
    names = [field.name for field in fields(Prediction)]

    def predictor(texts: Sequence[str]) -> list[Prediction]:
        outputs = model.predict(texts)
        if not outputs.keys() >= set(names):
            raise UserError(f"{model.path} is not an Emojify export: its outputs are {sorted(outputs)}.")
        return [Prediction(*row) for row in zip(*(outputs[name].tolist() for name in names), strict=True)]

    return predictor


def _rows(sentences: Iterable[str], predictor: Predictor) -> Iterator[tuple[str, "Prediction"]]:
    from serving.client import chunks

    for chunk in chunks(sentences, _CHUNK_ROWS):
        yield from zip(chunk, predictor(chunk), strict=True)


def _with_progress(rows: Iterable[tuple[str, "Prediction"]]) -> Iterator[tuple[str, "Prediction"]]:
    with progress_bar() as progress:
        task = progress.add_task("Predicting", total=None)
        for count, row in enumerate(rows, 1):
            if count % _CHUNK_ROWS == 0:
                progress.update(task, description=f"Predicted {count:,} rows")
            yield row
