"""The entry point: `python -m trainer.task COMMAND`, also installed as `emojify`."""

import shlex
import sys

from cyclopts import CycloptsError, UnusedCliTokensError

from preprocessing.console import command
from preprocessing.errors import UserError

# Importing a module adds its commands.
from trainer.cli import classify, embed, evaluate, pipeline, predict, run, tune, vectors  # noqa: F401
from trainer.cli.app import app

# The flag that a file which was given without one most likely belongs to.
_FILE_FLAGS = {"run": "--train", "classify": "--train", "pipeline": "--train", "embed": "--corpus"}


def main() -> None:
    arguments = sys.argv[1:]
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in app):
        arguments = ["run", *arguments]
    with command():
        try:
            app(arguments, exit_on_error=False, print_error=False)
        except CycloptsError as error:
            raise UserError(f"{str(error).removesuffix('.')}. {_advice(error)}") from None


def _advice(error: CycloptsError) -> str:
    if isinstance(error, UnusedCliTokensError) and error.command_chain and error.unused_tokens:
        words, file = error.command_chain, error.unused_tokens[0]
        if flag := _FILE_FLAGS.get(words[-1]):
            return f"A file needs its flag, as in: emojify {shlex.join([*words, flag, file])}"
    return "See --help."


if __name__ == "__main__":
    main()
