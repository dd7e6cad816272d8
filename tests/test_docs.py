"""The Python examples of the manual run, and print what it says they print."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [
    f"docs/{name}.md"
    for name in ("api", "embeddings", "phrases", "estimator", "files", "tokenizer", "vectors")
]
EXAMPLE = re.compile(r"^```python\n(.*?)^```\n(?:\n```output\n(.*?)^```$)?", re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page, tmp_path, monkeypatch, capsys):
    """A page's blocks share a folder and their names. An `output` block under one is compared exactly."""
    monkeypatch.chdir(tmp_path)
    text = (ROOT / page).read_text(encoding="utf-8")
    examples, names = list(EXAMPLE.finditer(text)), {}
    assert examples
    for example in examples:
        lines_above = "\n" * text.count("\n", 0, example.start(1))  # A traceback then points into the page.
        exec(compile(lines_above + example[1], ROOT / page, "exec"), names)
        printed = capsys.readouterr().out
        if example[2] is not None:
            assert printed == example[2]
