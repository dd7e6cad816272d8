"""The exception that stands for a user's mistake, and how its message names a setting."""

import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from types import MappingProxyType

__all__ = ["UserError"]

Spelling = Callable[[str, object], str]


class UserError(ValueError):
    """The message names the cause and the remedy. Commands print it and exit with 2."""


def as_keyword(setting: str, value: object = None) -> str:
    return f"`{setting}`" if value is None else f"`{setting}={value!r}`"


def as_flag(setting: str, value: object = None) -> str:
    flag = "--" + setting.replace("embedding.", "embed_").replace("_", "-")
    if value is False:
        return f"{flag}=false"
    return flag if value is None or value is True else f"{flag} {shlex.quote(str(value))}"


# Not a ContextVar, because a reader on one of tf.data's threads must spell as its process does.
_spellings: list[Spelling] = [as_keyword]
_aliases: ContextVar[Mapping[str, str]] = ContextVar("aliases", default=MappingProxyType({}))


def named(setting: str, value: object = None) -> str:
    """A setting as its user gives it: `max_vocab=9` in Python, and --max-vocab 9 on the command line."""
    return _spellings[-1](_aliases.get().get(setting, setting), value)


@contextmanager
def spelling_settings(spelling: Spelling) -> Iterator[None]:
    """How a command line has the whole process spell its settings."""
    _spellings.append(spelling)
    try:
        yield
    finally:
        _spellings.pop()


@contextmanager
def aliasing_settings(aliases: Mapping[str, str]) -> Iterator[None]:
    """For a stage that runs another: have `named` give the outer stage's names for the inner one's."""
    outer = _aliases.get()
    token = _aliases.set({**outer, **{name: outer.get(alias, alias) for name, alias in aliases.items()}})
    try:
        yield
    finally:
        _aliases.reset(token)
