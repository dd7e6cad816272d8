"""The entry point: `python -m trainer.task COMMAND`, also installed as `emojify`."""

from cyclopts import CycloptsError

from preprocessing.console import command
from preprocessing.errors import UserError
from trainer.cli import classify, embed, evaluate, pipeline, predict, run, tune, vectors  # noqa: F401  (Importing adds the commands.)
from trainer.cli.app import app


def main() -> None:
    with command():
        try:
            app(exit_on_error=False, print_error=False)
        except CycloptsError as error:
            raise UserError(f"{error} See --help.") from None


if __name__ == "__main__":
    main()
