"""The release's names, arguments, flags, routes and signatures are all still there. More may be added."""

import inspect

import pytest

from .driving import read_json
from .surface import PARTS, SURFACE, breaks, describe_call


@pytest.mark.parametrize("part", PARTS)
def test_nothing_released_is_gone_or_changed(part, recorded):
    assert list(breaks(read_json(SURFACE)[part], PARTS[part]())) == []


@pytest.mark.parametrize(
    ("today", "is_compatible"),
    [
        (lambda path, top=10, *, encoding="utf-8", added=None: None, True),
        (lambda path=None, top=10, encoding="utf-8": None, True),
        (lambda path, top=10: None, False),
        (lambda file, top=10, *, encoding="utf-8": None, False),
        (lambda path, added=None, top=10, *, encoding="utf-8": None, False),
        (lambda path, *, top=10, encoding="utf-8": None, False),
        (lambda path, /, top=10, *, encoding="utf-8": None, False),
        (lambda path, top=5, *, encoding="utf-8": None, False),
        (lambda path, top=10, *, encoding="utf-8", added: None, False),
    ],
)
def test_only_a_change_that_breaks_a_caller_counts(today, is_compatible):
    def released(path, top=10, *, encoding="utf-8"): ...

    before, after = (describe_call(inspect.signature(call).parameters.values()) for call in (released, today))
    assert any(breaks(before, after)) != is_compatible
