"""How a setting is declared and checked. Flags, help texts and job records are all made from this."""

import os
from dataclasses import MISSING, dataclass, field, fields
from functools import cache
from typing import Annotated, Any, Literal, get_args

from preprocessing.errors import UserError, named

# What a stage does with a path: it reads it, writes that file, adds a version there, keeps its job there,
# or works on it where it lies.
PathUse = Literal["read", "write", "export", "job", "work"]


@dataclass(frozen=True)
class About:
    """What is known of a setting beside its type and default.

    One that does not shape the result may change when a job resumes. `unrecorded` is the value that gives
    the behaviour from before the setting existed, if its default does not.
    """

    help: str
    at_least: float | None = None
    above: float | None = None
    at_most: float | None = None
    shapes_result: bool = True
    unrecorded: Any = ...
    path: PathUse | None = None
    has_flag: bool = True


def setting(help: str, default: Any = MISSING, **about: Any) -> Any:
    """Declare a field. A subclass changes the default with a plain assignment."""
    return field(default=default, metadata={"about": About(help, **about)})


def path_setting(help: str, default: Any = None, use: PathUse = "read") -> Any:
    """Declare a path or an address. A job holds a resumed run to a file's content, not to its name."""
    return setting(help, default, shapes_result=False, path=use)


def about(config: type, name: str) -> About:
    declarations = (vars(base).get("__dataclass_fields__", {}).get(name) for base in config.__mro__)
    return next(found.metadata["about"] for found in declarations if found and found.metadata)


@dataclass(frozen=True, kw_only=True)
class Config:
    """Settings whose types and bounds are checked when they are made.

    NumPy's numbers, lists and paths are taken too, and are stored as Python's numbers, tuples and strings.
    """

    def __post_init__(self) -> None:
        for declared in fields(self):
            value = getattr(self, declared.name)
            if not (value is declared.default or (type(value) is str and value == declared.default)):
                object.__setattr__(self, declared.name, _checked(type(self), declared.name, value))

    def result_settings(self) -> dict[str, Any]:
        """The settings that a job folder records, and holds a resumed run to."""
        names = [declared.name for declared in fields(self)]
        return {name: getattr(self, name) for name in names if about(type(self), name).shapes_result}

    def settings_of(self, part: "type[Config]") -> dict[str, Any]:
        """The settings that this config shares with another class, as keyword arguments."""
        return {each.name: getattr(self, each.name) for each in fields(part) if hasattr(self, each.name)}

    def changed_settings(self) -> dict[str, Any]:
        """The settings that are not at their defaults."""
        values = ((declared, getattr(self, declared.name)) for declared in fields(self))
        return {declared.name: value for declared, value in values if value != declared.default}


def _checked(config: Any, name: str, given: Any) -> Any:
    from pydantic import ValidationError  # Slow to import, and --help checks nothing.

    kind = config.__dataclass_fields__[name].type
    value = _plain(given, is_path=about(config, name).path is not None)
    if kind == tuple[str, ...] and isinstance(value, str):
        value = (value,)  # A lone path must not be taken for its characters.
    # Only pydantic's lax mode takes 8.0 for 8, as JSON may have it. But it would also parse "8".
    strict = isinstance(value, str | bytes) or (
        isinstance(value, bool) and bool not in (kind, *get_args(kind))
    )
    try:
        return _validator(config, name).validate_python(value, strict=strict)
    except ValidationError as error:
        raise UserError(f"{named(name)} must be {_rule(error.errors()[0])}, but it is {given!r}.") from None


def _rule(broken: Any) -> str:
    for key, words in (("ge", "at least"), ("gt", "above"), ("le", "at most")):
        if key in broken.get("ctx", ()):
            return f"{words} {broken['ctx'][key]:.10g}"
    return broken["msg"].removeprefix("Input should be ").partition(", got")[0]


def _plain(value: Any, is_path: bool) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return tuple(_plain(item, is_path) for item in value)
    if is_path and isinstance(value, str | os.PathLike):
        return os.path.expanduser(value)  # noqa: PTH111  (Path would make gs:/x of gs://x.)
    return value


@cache
def _validator(config: Any, name: str) -> Any:
    from pydantic import ConfigDict, Field, TypeAdapter

    bounds = about(config, name)
    limits = Field(ge=bounds.at_least, gt=bounds.above, le=bounds.at_most)
    kind: Any = Annotated[config.__dataclass_fields__[name].type, limits]
    return TypeAdapter(kind, config=ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True))
