"""The tokenisers: each a name, a version and a list of steps.

The steps are plain data, so the graph (`preprocessing.tokenizer`) and plain Python cut text alike.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from preprocessing.errors import UserError, named
from preprocessing.text.steps import Step

# Raise this when a tokeniser would cut any text differently, and keep the old one. Jobs and exports store it.
TOKENIZER_VERSION = 2

_SPACE = r"[\x00-\x08\x0e-\x1f\x7f-\x{a0}\x{1680}\x{2000}-\x{200b}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}]"
_INVISIBLE = r"[\x{ad}\x{200e}\x{200f}\x{202a}-\x{202e}\x{2060}-\x{2069}\x{feff}]"
# RE2's \p{So} lags behind Unicode, so the emoji planes are named too.
_PICTURE = r"[\p{So}\x{1f000}-\x{1faff}‼⁉ℹ↔⤴⤵◻-◾〰〽]"
_MODIFIERS = r"[\x{1f3fb}-\x{1f3ff}\x{e0020}-\x{e007f}]*"
_STANDS_ALONE = "|".join(
    [
        r"n't\b",  # As glove.6B has them: do n't, ca n't, it 's, we 're.
        r"'(?:s|m|d|re|ve|ll)\b",
        r"\b\d+(?:[.,:]\d+)+",
        r"[\x{1f1e6}-\x{1f1ff}]{2}",  # A flag.
        r"[0-9#*]\x{fe0f}?\x{20e3}",  # A keycap.
        rf"{_PICTURE}{_MODIFIERS}(?:\x{{200d}}{_PICTURE}{_MODIFIERS})*",
        r"[\p{Han}\x{fe0f}]",
        r"[^\p{L}\p{N}\p{M}\s\v\x{200c}\x{200d}]",  # Joiners are part of Persian and Indic words.
    ]
)

_NUL = Step("nul", "replace", r"\x00", " ")
_LOWER = Step("case", "lower")
_CLEAN = (
    Step("bad bytes", "repair"),
    _NUL,  # TensorFlow's lower-casing would drop all that follows one.
    _LOWER,
    Step("spaces", "replace", _SPACE, " "),
    Step("invisible characters", "replace", _INVISIBLE, ""),
    Step("apostrophes", "replace", "[‘’ʼ]", "'"),
    Step("quotes", "replace", "[“”„]", '"'),
    # A heart is one token however it is drawn.
    Step("variation selectors", "replace", rf"({_PICTURE})[\x{{fe0e}}\x{{fe0f}}]+", r"\1"),
)
_COMPOSE = Step("accents", "compose")
_SEPARATE = Step("punctuation, emoji and Han", "replace", _STANDS_ALONE, r" \0 ")


@dataclass(frozen=True)
class Rules:
    """`text` leaves ASCII white space between the tokens. `word` respells a word of a vocabulary.

    A corpus is cut at ASCII white space and around each Han character first, and its pieces then go through
    `text`. So no step may look across such a cut, or add or remove a line break.
    """

    text: tuple[Step, ...]
    word: tuple[Step, ...]


RULES = {
    ("standard", 1): Rules(text=(*_CLEAN, _SEPARATE), word=(_LOWER,)),
    ("standard", 2): Rules(text=(*_CLEAN, _COMPOSE, _SEPARATE), word=(*_CLEAN, _COMPOSE)),
    ("whitespace", 1): Rules(text=(), word=()),
    ("whitespace", 2): Rules(text=(_NUL,), word=(_NUL,)),
}


@dataclass(frozen=True)
class Tokenizer:
    """One version of a tokeniser. Its methods need no TensorFlow."""

    name: str
    version: int = TOKENIZER_VERSION

    def __post_init__(self) -> None:
        if (self.name, TOKENIZER_VERSION) not in RULES:
            names = " or ".join(dict.fromkeys(name for name, _ in RULES))
            raise UserError(f"{named('tokenizer')} must be {names}, but it is {self.name!r}.")
        if (self.name, self.version) not in RULES:
            raise UserError(
                f"Version {self.version} of the tokeniser is unknown: this release has 1 to "
                f"{TOKENIZER_VERSION}. Upgrade Emojify."
            )

    @classmethod
    def of(cls, tokenizer: "str | Tokenizer") -> "Tokenizer":
        """A name stands for the newest version."""
        return cls(tokenizer) if isinstance(tokenizer, str) else tokenizer

    @property
    def steps(self) -> tuple[Step, ...]:
        return RULES[self.name, self.version].text

    @property
    def splits_at_nul(self) -> bool:
        return _NUL in self.steps

    @property
    def only_splits(self) -> bool:
        """Whether the tokens are just what stands between white space, and perhaps NULs."""
        return set(self.steps) <= {_NUL}

    def normalize_word(self, word: str) -> str:
        """A vocabulary's word as this tokeniser spells it in a text. The word is not cut into tokens.

        >>> Tokenizer("standard").normalize_word("Cafe\\u0301")
        'café'
        """
        steps = RULES[self.name, self.version].word
        if word.isascii() and word.isprintable():  # Only its case can change.
            return word.lower() if _LOWER in steps else word
        for step in steps:
            word = step.apply(word)
        return word

    def normalize_words(self, words: Sequence[str]) -> list[str]:
        """As `normalize_word` for each, and many times faster."""
        lines = self.normalize_word("\n".join(words)).split("\n")
        return lines if len(lines) == len(words) else [self.normalize_word(word) for word in words]
