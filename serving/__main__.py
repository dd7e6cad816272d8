"""`python -m serving`: TensorFlow Serving's REST API for a folder of a model's versions."""

from preprocessing.console import command
from serving.server.options import parse_options


def main() -> None:
    with command():
        if options := parse_options():
            from serving.server.process import serve  # Slow to import, and --help does not need it.

            serve(options)


if __name__ == "__main__":
    main()
