"""`python -m serving`: TensorFlow Serving's REST API for a folder of SavedModel versions."""

from preprocessing.console import command, import_tensorflow_quietly
from serving.server.options import parse_options


def main() -> None:
    with command():
        if options := parse_options():
            import_tensorflow_quietly()
            from serving.server.process import serve

            serve(options)


if __name__ == "__main__":
    main()
