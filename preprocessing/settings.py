"""How a setting is declared and checked, and the settings that every training stage has."""

import math
from dataclasses import MISSING, dataclass, field, fields
from typing import Any, Literal, get_args, get_origin

from preprocessing.errors import UserError

# Raise this when `preprocessing.tokenizer` would cut any text differently. Jobs and exports store it.
TOKENIZER_VERSION = 1


@dataclass(frozen=True)
class About:
    """A setting's help text and bounds. One that does not shape the result may change on a resume."""

    help: str
    at_least: float = -math.inf
    above: float = -math.inf
    at_most: float = math.inf
    shapes_result: bool = True


def setting(help: str, default: Any = MISSING, **about: Any) -> Any:
    """Declare a field. A subclass changes the default with a plain assignment."""
    return field(default=default, metadata={"about": About(help, **about)})


def about(config: type, name: str) -> About:
    declarations = (vars(base).get("__dataclass_fields__", {}).get(name) for base in config.__mro__)
    return next(found.metadata["about"] for found in declarations if found and found.metadata)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclass(frozen=True, kw_only=True)
class Config:
    """Settings that are checked against their bounds and choices when they are made."""

    def __post_init__(self) -> None:
        for declared in fields(self):
            value, bounds = getattr(self, declared.name), about(type(self), declared.name)
            rule = None
            if get_origin(declared.type) is Literal and value not in get_args(declared.type):
                rule = "one of " + ", ".join(get_args(declared.type))
            elif isinstance(value, int | float):
                rule = _broken_bound(value, bounds)
            if rule:
                raise UserError(f"{flag(declared.name)} must be {rule}, but it is {value!r}.")

    def result_settings(self) -> dict[str, Any]:
        """The settings that a job folder records, and holds a resumed run to."""
        names = [declared.name for declared in fields(self)]
        return {name: getattr(self, name) for name in names if about(type(self), name).shapes_result}


def _broken_bound(value: float, bounds: About) -> str | None:
    if not math.isfinite(value):
        return "a finite number"
    if value < bounds.at_least:
        return f"at least {bounds.at_least}"
    if value <= bounds.above:
        return f"above {bounds.above}"
    if value > bounds.at_most:
        return f"at most {bounds.at_most}"
    return None


@dataclass(frozen=True, kw_only=True)
class StageConfig(Config):
    job_dir: str | None = setting(
        "Folder for logs, checkpoints and the model; name it again to resume. By default jobs/TIMESTAMP.",
        None,
        shapes_result=False,
    )
    seed: int = setting("Seed of every random choice.", 0, at_least=0, at_most=2**31 - 1)
    tokenizer: Literal["standard", "whitespace"] = setting(
        "standard lower-cases and parts punctuation; whitespace only splits.", "standard"
    )
    encoding: str = setting("Encoding of the text files.", "utf-8")
    text_column: str | None = setting("The column of a table that holds the text: a name, or 1, 2...", None)
