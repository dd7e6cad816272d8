"""The command line's root. Commands import their stage when they run, so --help starts at once."""

from importlib.metadata import version

from cyclopts import App, Parameter

from preprocessing.console import stderr

app = App(
    name="emojify",
    help="From raw text to word vectors to a served sentence-to-emoji model. With no command: run. "
    "To serve an export: python -m serving.",
    version=lambda: version("emojify"),
    help_format="plaintext",
    default_parameter=Parameter(negative=(), consume_multiple=True),
    error_console=stderr,
    result_action="return_none",
    suppress_keyboard_interrupt=False,
)
