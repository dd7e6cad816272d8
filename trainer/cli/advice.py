"""What to say about a command line that could not be parsed."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from cyclopts import CycloptsError, UnknownCommandError, UnusedCliTokensError

# The flag that a file which was given without one most likely belongs to.
_FILE_FLAGS = {
    "run": "--train",
    "classify": "--train",
    "pipeline": "--train",
    "embed": "--corpus",
    "evaluate": "--test",
    "convert": "--vectors",
}
# These take a file for one of their words, so what is left over tells nothing.
_USAGES = {"similarity": "king queen --vectors FILE", "analogy": "man king woman --vectors FILE"}


def explain(error: CycloptsError, arguments: Sequence[str]) -> str:
    cause = str(error).partition(" Available commands:")[0].rstrip(".")  # That list is cut short.
    return f"{cause}{'' if cause.endswith('?') else '.'} {_remedy(error, arguments) or 'See --help.'}"


def _remedy(error: CycloptsError, arguments: Sequence[str]) -> str | None:
    if not (isinstance(error, UnknownCommandError | UnusedCliTokensError) and error.unused_tokens):
        return None
    command, word = list(error.command_chain or ()), error.unused_tokens[0]
    if isinstance(error, UnknownCommandError):
        if not (Path(word).suffix or "/" in word):
            return None if command else "To train, use: emojify run --train FILE. See --help."
        command.append("classify" if command else "run")
    if word.lower() in ("true", "false"):
        return f"A switch takes its value after an equals sign, as in --FLAG={word}."
    if usage := _USAGES.get(command[-1]):
        return f"The form is: emojify {command[-1]} {usage}"
    flag = _FILE_FLAGS.get(command[-1])
    if flag is None or flag in (argument.partition("=")[0] for argument in arguments):
        return "Each value needs its flag, and a name with spaces needs quotes. See --help."
    return f"A file needs its flag, as in: emojify {shlex.join([*command, flag, word])}"
