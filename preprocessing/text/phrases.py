"""How a phrase is spelled in a vocabulary, and how it is found in a text."""

from collections.abc import Container, Iterator, Sequence

JOINER = "_"  # word2vec's convention. Every vector format can hold it, which is not so for a space.
MOST_WORDS = 4


def with_phrases(tokens: Sequence[str], known: Container[str]) -> Iterator[str]:
    """From left to right, the longest run of tokens that is a known phrase, or else the token.

    >>> list(with_phrases(["my", "direct", "debit"], {"direct_debit"}))
    ['my', 'direct_debit']
    """
    start = 0
    while start < len(tokens):
        size = min(MOST_WORDS, len(tokens) - start)
        while size > 1 and JOINER.join(tokens[start : start + size]) not in known:
            size -= 1
        yield JOINER.join(tokens[start : start + size])
        start += size
