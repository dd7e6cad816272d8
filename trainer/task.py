"""The entry point: `python -m trainer.task COMMAND`, also installed as `emojify`."""

import sys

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
            app(arguments, exit_on_error=False, print_error=False)
        except CycloptsError as error:
            raise UserError(explain(error, arguments)) from None


if __name__ == "__main__":
    main()
