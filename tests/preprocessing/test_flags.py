import shlex
from dataclasses import MISSING, dataclass

import pytest
from cyclopts import App

from preprocessing.errors import UserError
from preprocessing.flags import as_flags, config_from, flags_of, takes
from preprocessing.settings import Config, setting
from trainer.cli.app import app as emojify_app


@dataclass(frozen=True, kw_only=True)
class Reading(Config):
    file: str = setting("The file.", MISSING)
    header: bool | None = setting("Whether it has one.", None)
    column: str | tuple[str, ...] | None = setting("One or several.", None)


def parse(typed):
    app = App(default_parameter=emojify_app.default_parameter, result_action="return_value")

    @app.default
    @takes(flags_of(Reading, "Reading"))
    def read(**given):
        return config_from(Reading, given)

    return app(shlex.split(typed), exit_on_error=False)


@pytest.mark.parametrize(
    ("typed", "settings"),
    [
        ("", {}),
        ("--header", {"header": True}),
        ("--header=false", {"header": False}),
        ("--column 2", {"column": "2"}),
        ("--column '[a]'", {"column": "[a]"}),
        ("--column title body", {"column": ("title", "body")}),
        ("--column title --column body", {"column": ("title", "body")}),
    ],
)
def test_flags_become_settings_and_back(typed, settings):
    config = parse(f"--file a.csv {typed}")
    assert config == Reading(file="a.csv", **settings)
    assert parse(as_flags(config.changed_settings())) == config


def test_a_missing_flag_is_named_with_its_help():
    with pytest.raises(UserError, match="`file` is missing: The file"):
        parse("--header")
