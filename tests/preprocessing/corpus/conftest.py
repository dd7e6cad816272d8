import pytest

from preprocessing.corpus.tokens import Selection, scan, select
from preprocessing.resources import Resources


@pytest.fixture(scope="session")
def tokens_of(tmp_path_factory):
    """Turns pieces of text into Tokens."""

    def make(*chunks, tokenizer="whitespace", **selection):
        folder = tmp_path_factory.mktemp("tokens")
        scan(lambda: chunks, tokenizer, folder / "text", Resources(2, 1 << 30))
        return select(folder / "text", Selection(**selection), folder / "tokens")

    return make
