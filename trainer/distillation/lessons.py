"""The words that get a starter vector, and the text from which they are learnt."""

import random
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import emoji
import numpy as np

from preprocessing.text.emoji_list import base_emoji
from preprocessing.text.rules import Tokenizer
from preprocessing.tokenizer import tokenize
from trainer.classifier.data import batches

_LEAST_CHAT_COUNT = 2
_COMMON_WORDS = 15_000
_LESSONS_FOR_A_WORD = 30
# A long sentence takes longer to encode, and says less of each of its words.
_MOST_CHARACTERS = 70
_KEYWORDS = 4  # Beside an emoji's name. They say what it is used for, which its name may not.
_PHRASE_WORDS = range(3, 13)
_CLAUSE_END = re.compile(r'[.,;:!?]\s|[.:]$|[()"]')
# Without capitals and digits, a clause is about things and deeds, and not about who and when.
_PLAIN_CLAUSE = re.compile(r"[A-Za-z][a-z' -]+")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
_MASKED_NAME = re.compile(r"\[(?:NAME|RELIGION)\]")


@dataclass(frozen=True)
class Lessons:
    """`words` has the commonest first, and `names` what the encoder is shown for each: an emoji in words."""

    words: list[str]
    names: list[str]
    sentences: list[str]


def gather_lessons(
    formal_words: Sequence[str],
    paragraphs: Iterable[str],
    chat: Sequence[str],
    keywords: Mapping[str, Sequence[str]],
) -> Lessons:
    """`formal_words` are those of the `paragraphs`, the commonest first. `keywords` are by base emoji."""
    counts = Counter(token for tokens in cut(chat) for token in tokens)
    emoji_names = _emoji_names(keywords)
    words = list(dict.fromkeys([*_ranked(formal_words, counts), *emoji_names]))
    covering = _covering([*chat, *_plain_clauses(paragraphs)], words[:_COMMON_WORDS])
    sentences = [each for each in dict.fromkeys([*chat, *covering]) if len(each) <= _MOST_CHARACTERS]
    return Lessons(words, [emoji_names.get(word, word) for word in words], sentences)


def chat_sentences(comments: Iterable[str], held_out: Iterable[str]) -> list[str]:
    """The distinct sentences of the comments, but for comments that are held out or hold an emoji."""
    barred = {_letters(text) for text in held_out}
    kept = (text for text in comments if not emoji.emoji_count(text) and _letters(text) not in barred)
    sentences = (part for text in kept for part in _SENTENCE_END.split(_MASKED_NAME.sub("", text)))
    return list(dict.fromkeys(" ".join(sentence.split()) for sentence in sentences if _letters(sentence)))


def cut(texts: Sequence[str]) -> list[list[str]]:
    rows = (row for batch in batches(texts, 4096) for row in tokenize(batch).to_list())
    return [[token.decode() for token in row] for row in rows]


def _ranked(formal_words: Sequence[str], chat_counts: Counter[str]) -> list[str]:
    """By the sum of a word's shares of the two texts. Zipf's law gives those of the formal one."""
    zipf = 1 / np.arange(1, len(formal_words) + 1)
    shares = dict(zip(formal_words, zipf / zipf.sum(), strict=True))
    total = chat_counts.total()
    for word, count in chat_counts.items():
        if word in shares or count >= _LEAST_CHAT_COUNT:
            shares[word] = shares.get(word, 0) + count / total
    return sorted(shares, key=lambda word: -shares[word])


def _emoji_names(keywords: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """Each emoji as the tokeniser spells it. Neither a skin tone nor being a face is part of its meaning."""
    spell = Tokenizer("standard").normalize_word
    names = {}
    for each, about in emoji.EMOJI_DATA.items():
        name = re.sub(r" \S+ skin tone| face\b|^face (with )?", "", about["en"].strip(":").replace("_", " "))
        names[spell(each)] = ", ".join([name, *keywords.get(base_emoji(each), ())[:_KEYWORDS]])
    return names


def _plain_clauses(paragraphs: Iterable[str]) -> list[str]:
    """Short clauses, which are cheap to encode and about as long as users' texts, in a fixed random order."""
    clauses = (clause.strip() for paragraph in paragraphs for clause in _CLAUSE_END.split(paragraph))
    plain = {clause for clause in clauses if _PLAIN_CLAUSE.fullmatch(clause)}
    short = sorted(clause for clause in plain if len(clause.split()) in _PHRASE_WORDS)
    random.Random(0).shuffle(short)
    return short


def _covering(clauses: Sequence[str], words: Sequence[str]) -> list[str]:
    """The clauses that hold one of `words` that has not yet had enough lessons."""
    wanted = Counter(dict.fromkeys(words, _LESSONS_FOR_A_WORD))
    kept = []
    for clause, tokens in zip(clauses, cut(clauses), strict=True):
        if any(wanted[token] > 0 for token in tokens):
            kept.append(clause)
            wanted.subtract(tokens)
    return kept


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))
