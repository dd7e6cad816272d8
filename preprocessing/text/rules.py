"""The tokenisers: each a name, a version and its rules."""

from dataclasses import dataclass

# Raise this when a tokeniser would cut any text differently, and keep the old one. Jobs and exports store it.
TOKENIZER_VERSION = 1


@dataclass(frozen=True)
class Tokenizer:
    name: str
    version: int = TOKENIZER_VERSION

    @classmethod
    def of(cls, tokenizer: "str | Tokenizer") -> "Tokenizer":
        """A name stands for the newest version."""
        return cls(tokenizer) if isinstance(tokenizer, str) else tokenizer
