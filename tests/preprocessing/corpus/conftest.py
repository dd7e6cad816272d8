import pytest

from preprocessing.corpus.tokens import VocabularyLimits, scan, select
from preprocessing.resources import Resources
from preprocessing.text.rules import Tokenizer


@pytest.fixture(scope="session")
def tokens_of(tmp_path_factory):
    """Turns pieces of text into Tokens."""

    def make(*chunks, tokenizer="whitespace", memory=1 << 30, **limits):
        folder = tmp_path_factory.mktemp("tokens")
        resources = Resources(2, memory)
        scan(chunks, Tokenizer.of(tokenizer), folder / "text", resources)
        return select(folder / "text", VocabularyLimits(**limits), folder / "tokens", resources)

    return make
