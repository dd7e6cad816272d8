"""The entry point: `python -m trainer.task COMMAND`, also installed as `emojify`."""

import sys
from itertools import takewhile

from cyclopts import CycloptsError

from preprocessing.console import command
from preprocessing.errors import UserError

# Importing a module adds its commands.
from trainer.cli import classify, embed, evaluate, pipeline, predict, run, tune, vectors  # noqa: F401
from trainer.cli.advice import explain
from trainer.cli.app import app


def main() -> None:
    arguments = sys.argv[1:]
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in app):
        arguments = ["run", *arguments]
    with command():
        try:
            app(_with_standard_input(arguments), exit_on_error=False, print_error=False)
        except CycloptsError as error:
            raise UserError(explain(error, arguments)) from None


def _with_standard_input(arguments: list[str]) -> list[str]:
    """Cyclopts takes a lone - for an unknown flag. To `predict` it is the input, with --input or without."""
    if arguments[0] != "predict" or "-" not in takewhile("--".__ne__, arguments):
        return arguments
    at = arguments.index("-")
    before = arguments[at - 1]
    if before.startswith("--") and "=" not in before:
        return [*arguments[: at - 1], f"{before}=-", *arguments[at + 1 :]]
    return [*arguments[:at], "--input=-", *arguments[at + 1 :]]


if __name__ == "__main__":
    main()
