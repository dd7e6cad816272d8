"""What every command shares: results on standard output, progress and mistakes on standard error."""

import gc
import io
import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from preprocessing.errors import Spelling, UserError, as_flag, spelling_settings
from preprocessing.escaping import for_terminal
from preprocessing.failures import full_disk_message

# Markup is off because users' text is printed, and "[bold]" or ":smile:" in it must stay text.
stdout = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
stderr = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


def progress_bar() -> Progress:
    """A bar that shows on a terminal or in a notebook, and leaves nothing behind."""
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TimeElapsedColumn(),
        console=stderr,
        transient=True,
        disable=not (stderr.is_terminal or stderr.is_jupyter),
    )


def _tell(message: str) -> None:
    stderr.print("\n".join(map(for_terminal, message.split("\n"))))


class _ConsoleHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        _tell(prefix + self.format(record))


@contextmanager
def command(spelling: Spelling = as_flag) -> Iterator[None]:
    """Show the project's log, and turn a user's mistake or Ctrl-C into a line and an exit status."""
    for package in ("preprocessing", "serving", "trainer"):
        logger = logging.getLogger(package)
        logger.handlers = [_ConsoleHandler()]
        logger.setLevel(logging.INFO)
        logger.propagate = False
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A locale may lack emoji, or a word's letters.
    # Importing TensorFlow makes a million objects and no garbage. Searching them would cost seconds.
    gc.set_threshold(200_000)
    try:
        with _unwrapping_ctrl_c(), spelling_settings(spelling):
            yield
    except BrokenPipeError:
        os._exit(128 + signal.SIGPIPE)  # Python's own exit would flush into the closed pipe and complain.
    except Exception as error:
        message = None if isinstance(error, UserError) else full_disk_message(error)
        if message is None and not isinstance(error, UserError | OSError):
            raise
        _tell(f"Error: {message or error}")
        sys.exit(2)
    except KeyboardInterrupt:
        stderr.print("Stopped.")
        sys.exit(128 + signal.SIGINT)
    finally:
        stderr.show_cursor()  # A bar that an error cut short has hidden it.
        gc.freeze()  # The search would be made again at exit.


@contextmanager
def _unwrapping_ctrl_c() -> Iterator[None]:
    """TensorFlow turns a KeyboardInterrupt in Python code that an op calls into an error of that op."""
    try:
        yield
    except Exception as error:
        if "KeyboardInterrupt" in str(getattr(error, "message", "")):
            raise KeyboardInterrupt from None
        raise


def import_tensorflow_quietly() -> None:
    """Import TensorFlow without its start-up notes, unless the user has set TF_CPP_MIN_LOG_LEVEL."""
    if "TF_CPP_MIN_LOG_LEVEL" in os.environ:
        return
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
    # The first notes are written by C++ before that variable is read, so only the descriptor stops them.
    original = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            import tensorflow as tf
    finally:
        os.dup2(original, 2)
        os.close(original)
    tf.get_logger().setLevel(logging.ERROR)
    logging.getLogger("absl").setLevel(logging.ERROR)


def import_keras_alone() -> None:
    """Import TensorFlow quietly, and Keras without the libraries that it can do without: a third of its time.

    For the rest of the process, Keras takes no data frames, draws no pictures and wraps no estimators.
    """
    hidden = [name for name in ("matplotlib", "pandas", "sklearn") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]  # None makes an import fail.
    try:
        import_tensorflow_quietly()
        import_module("keras")
    finally:
        for name in hidden:
            del sys.modules[name]
