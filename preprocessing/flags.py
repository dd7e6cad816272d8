"""Flags made from the config classes, so that a setting is declared once."""

import inspect
import shlex
from collections.abc import Callable, Mapping
from dataclasses import MISSING, Field, fields
from typing import Annotated, Any, Literal, TypeVar, get_args

from cyclopts import Parameter

from preprocessing.errors import UserError, as_flag, named
from preprocessing.settings import Config, about

Command = Callable[..., Any]
Flags = dict[str, inspect.Parameter]
ConfigT = TypeVar("ConfigT", bound=Config)


def flags_of(variants: type[Config] | Mapping[str, type[Config]], group: str) -> Flags:
    """A flag for each setting of a config, or of any of its variants, such as the embedding models."""
    variants = variants if isinstance(variants, Mapping) else {"": variants}
    declared: dict[str, dict[str, Field[Any]]] = {}
    for variant, config in variants.items():
        for field in fields(config):
            if about(config, field.name).has_flag:
                declared.setdefault(field.name, {})[variant] = field
    flags = {}
    for name, by_variant in declared.items():
        variant, field = next(iter(by_variant.items()))
        text = about(variants[variant], name).help + _defaults(by_variant, len(variants))
        flags[name] = _flag(name, field.type, text, group)
    return flags


def selector_flag(variants: Mapping[str, type[Config]], name: str, text: str, group: str) -> Flags:
    """The flag that chooses among `variants`."""
    return {name: _flag(name, Literal[tuple(variants)], f"{text} Default: {next(iter(variants))}.", group)}


def _flag(name: str, kind: Any, text: str, group: str) -> inspect.Parameter:
    kind = tuple[str, ...] if _is_one_or_several(kind) else kind
    described = Parameter(help=text, group=group, show_default=False)
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, described]
    )


def _is_one_or_several(kind: Any) -> bool:
    return str in get_args(kind) and tuple[str, ...] in get_args(kind)


def _defaults(by_variant: Mapping[str, Field[Any]], variant_count: int) -> str:
    if all(field.default is MISSING for field in by_variant.values()):
        return " Required."
    users: dict[str, list[str]] = {}
    for variant, field in by_variant.items():
        if field.default is not False and field.default not in (MISSING, None, ()):
            users.setdefault(str(field.default), []).append(variant)
    defaults = [
        value if len(variants) == variant_count else f"{value} for {', '.join(variants)}"
        for value, variants in users.items()
    ]
    return f" Default: {'; '.join(defaults)}." if defaults else ""


def takes(*flag_sets: Flags) -> Callable[[Command], Command]:
    """Add flags to a command. Its `**given` receives only those that the user typed."""

    def decorate(command: Command) -> Command:
        own = inspect.signature(command).parameters.values()
        parameters = {parameter.name: parameter for parameter in own if parameter.name != "given"}
        for flags in flag_sets:
            parameters |= {name: value for name, value in flags.items() if name not in parameters}
        command.__signature__ = inspect.Signature(list(parameters.values()))  # type: ignore[attr-defined]
        command.__annotations__ = {name: parameter.annotation for name, parameter in parameters.items()}
        return command

    return decorate


def configure(variants: Mapping[str, type[Any]], selector: str, given: Mapping[str, Any]) -> Any:
    """Make the config that the `selector` flag chooses; the first variant is the default."""
    settings = dict(given)
    choice = settings.pop(selector, next(iter(variants)))
    if foreign := sorted(settings.keys() - {field.name for field in fields(variants[choice])}):
        takers = [name for name, each in variants.items() if foreign[0] in each.__dataclass_fields__]
        other_way = f", or give {named(selector)} {' or '.join(takers)}" if takers else ""
        raise UserError(
            f"{named(foreign[0])} does not apply to {named(selector, choice)}. Leave it out{other_way}."
        )
    return config_from(variants[choice], settings)


def config_from(config: type[ConfigT], given: Mapping[str, Any]) -> ConfigT:
    """Make a config from those of the given flags that are its own."""
    settings = {}
    for field in fields(config):
        if field.name in given:
            value = given[field.name]
            # One word is a string, as it is given in Python and recorded in a job folder.
            is_lone = _is_one_or_several(field.type) and isinstance(value, tuple) and len(value) == 1
            settings[field.name] = value[0] if is_lone else value
        elif field.default is MISSING:
            raise UserError(f"{named(field.name)} is missing: {about(config, field.name).help}")
    return config(**settings)


def as_flags(values: Mapping[str, Any]) -> str:
    """Settings as they are typed in a shell."""
    words: list[str] = []
    for name, value in values.items():
        if isinstance(value, bool):
            words.append(as_flag(name, value))
        elif value is not None:
            for item in map(str, value if isinstance(value, tuple) else [value]):
                words += [f"{as_flag(name)}={item}"] if item.startswith("-") else [as_flag(name), item]
    return shlex.join(words)
