"""`predict`: sentences to labels, from an export, a light model or a server."""

import logging
import os
import shlex
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import tee
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from preprocessing.console import progress_bar
from preprocessing.errors import UserError, named
from preprocessing.files.atomic import replacing
from preprocessing.files.reading import STANDARD_INPUT
from preprocessing.files.staging import local_files, refuse_as_output
from preprocessing.flags import config_from, flags_of, takes
from trainer.cli.app import app
from trainer.configs.predict import PredictConfig

if TYPE_CHECKING:
    from trainer.cli.prediction_files import Answered

logger = logging.getLogger(__name__)


@app.command
@takes(flags_of(PredictConfig, "Predicting"))
def predict(*text: Annotated[str, Parameter(help="Sentences, each in quotes.")], **given: Any) -> None:
    """Give sentences their labels, from an export, an ONNX file or a server."""
    from trainer.cli.prediction_files import format_of

    config = config_from(PredictConfig, given)
    if not (config.input or text) and _is_piped():
        config = replace(config, input=STANDARD_INPUT)
    _check_sentences(text, config)
    if config.output:
        _check_output(Path(config.output), config.input)
        refuse_as_output(config, config.output)  # Also under an address.
    if not config.format:
        format = format_of(Path(config.output)) if config.output else "csv" if config.input else "text"
        config = replace(config, format=format)
    with local_files(config) as local:
        _predict(text, local)
    if config.output:
        logger.info("Wrote %s.", config.output)


def _predict(sentences: Sequence[str], config: PredictConfig) -> None:
    from preprocessing.tables.texts import read_rows
    from trainer.cli.prediction_files import Answered, started, write_predictions
    from trainer.cli.predictors import open_predictor

    rows: Iterable[tuple[str, dict[str, Any]]]
    if config.input:
        # A file that cannot be read is refused before the seconds that a model takes to load.
        rows = started(read_rows(config.input, config))
    else:
        rows = [(os.fsencode(sentence).decode(errors="replace"), {}) for sentence in sentences]
    with open_predictor(config) as predictor:
        if config.input:
            config.warn_unless_joined(predictor.text_column)
        asked, kept = tee(rows)
        answers = predictor.stream(text for text, _ in asked)
        answered = (Answered(*row, *answer) for answer, row in zip(answers, kept, strict=True))
        signature = config.signature or ("labels" if predictor.is_selective else None)
        format = config.format or "text"
        if config.output is None:
            sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]  # Some locales lack emoji.
            write_predictions(answered, sys.stdout, format, signature)
            sys.stdout.flush()  # A full disk must be told here, and not as Python exits.
            return
        with replacing(config.output) as partial, partial.open("w", encoding="utf-8", newline="") as file:
            write_predictions(_with_progress(answered), file, format, signature)


def _is_piped() -> bool:
    mode = os.fstat(sys.stdin.fileno()).st_mode if sys.stdin else 0
    return stat.S_ISFIFO(mode) or stat.S_ISREG(mode)


def _check_sentences(sentences: Sequence[str], config: PredictConfig) -> None:
    if bool(sentences) == bool(config.input):
        raise UserError(f'Give either sentences or {named("input")} FILE, as in: predict "pizza tonight?"')
    for sentence in sentences:
        with suppress(OSError):  # A sentence may be too long for a file's name.
            if Path(sentence).suffix and Path(sentence).is_file():
                command = shlex.join(["predict", named("input"), sentence])
                raise UserError(f"{sentence} is a file. A file needs its flag, as in: emojify {command}")


def _check_output(output: Path, input: str | None) -> None:
    if output == Path(STANDARD_INPUT) or (output.exists() and not output.is_file()):
        raise UserError(f"{named('output', output)} is not a file. Name one, or leave the flag out to print.")
    with suppress(OSError):  # Either may be an address, or not exist.
        if input and output.samefile("/dev/stdin" if input == STANDARD_INPUT else input):
            raise UserError(f"{named('output')} would replace the input, {output}. Give another name.")


def _with_progress(rows: Iterable["Answered"]) -> Iterator["Answered"]:
    with progress_bar() as progress:
        task = progress.add_task("Predicting", total=None)
        for count, row in enumerate(rows, 1):
            if count % 1_000 == 0:
                progress.update(task, description=f"Predicted {count:,} rows")
            yield row
