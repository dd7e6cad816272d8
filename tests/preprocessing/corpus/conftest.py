import pytest

from preprocessing.corpus.tokens import VocabularyLimits, scan, select
from preprocessing.resources import Resources
from preprocessing.text.rules import Tokenizer


@pytest.fixture(scope="session")
def tokens_of(tmp_path_factory):
    """Turns pieces of text into Tokens."""

    def make(*chunks, tokenizer="whitespace", **limits):
        folder = tmp_path_factory.mktemp("tokens")
        scan(chunks, Tokenizer(tokenizer), folder / "text", Resources(2, 1 << 30))
        return select(folder / "text", VocabularyLimits(**limits), folder / "tokens")

    return make
