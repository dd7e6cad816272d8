"""How a phrase is spelled in a vocabulary, and how it is found in a text."""

from collections.abc import Container, Iterable, Iterator, Sequence

from preprocessing.text.rules import Tokenizer

JOINER = "_"  # word2vec's convention. Every vector format can hold it, which is not so for a space.
MOST_WORDS = 4

# Most vocabularies have some underscores by accident. In glove.6B, 0.04% of the words look like phrases.
_LEAST_SHARE_OF_WORDS = 0.005
_LEAST_SHARE_IN_USE = 0.1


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


def as_phrase(word: str) -> str:
    """`new york` as `new_york`, and any word that is no such run of tokens as it is."""
    parts = word.split(" ")
    return JOINER.join(parts) if len(parts) <= MOST_WORDS and all(parts) else word


def has_phrases(words: Sequence[str], tokenizer: Tokenizer, sentences: Iterable[Sequence[str]] = ()) -> bool:
    """Whether a vocabulary's phrases are meant: they are many, or `sentences` use a fair share of them."""
    spelled = tokenizer.normalize_words([word for word in words if JOINER in word or " " in word])
    phrases = set(filter(_is_run_of_words, map(as_phrase, spelled)))
    if not phrases:
        return False
    if len(phrases) >= _LEAST_SHARE_OF_WORDS * len(words):
        return True
    firsts = {phrase.partition(JOINER)[0] for phrase in phrases}
    likely = (tokens for tokens in sentences if not firsts.isdisjoint(tokens))
    in_use = phrases.intersection(word for tokens in likely for word in with_phrases(tokens, phrases))
    return len(in_use) >= _LEAST_SHARE_IN_USE * len(phrases)


def _is_run_of_words(word: str) -> bool:
    """Not so for `__`, `a_`, an address or a placeholder such as `formula_1`."""
    parts = word.split(JOINER)
    return 2 <= len(parts) <= MOST_WORDS and all(part[:1].isalpha() and "." not in part for part in parts)
