"""The emoji that can be labels, and how they are taken out of a message."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import emoji

# How an emoji is drawn: its variation selector, skin tone, gender sign and direction.
_VARIANTS = re.compile("[\ufe0e\ufe0f\U0001f3fb-\U0001f3ff]|\u200d[♀♂➡]")
# A joiner is part of Persian and Indic words, and elsewhere is left over from an emoji.
_LOOSE_JOINERS = re.compile(r"(?:(?<=\s)|^)\u200d+|\u200d+(?=\s|$)")
_USUALLY_TEXT = "©®™"


def base_emoji(text: str) -> str:
    """What all forms of an emoji share: 🤦🏽‍♀️ is 🤦."""
    return _VARIANTS.sub("", text)


@dataclass(frozen=True)
class EmojiList:
    """`names` has the English name of each base emoji, spelled as keyboards send it."""

    names: Mapping[str, str]

    @classmethod
    def installed(cls) -> Self:
        """Those that the `emoji` package knows."""
        return cls(
            {
                each: about["en"].strip(":").replace("_", " ")
                for each, about in emoji.EMOJI_DATA.items()
                if about["status"] == emoji.STATUS["fully_qualified"]
                and base_emoji(each) == each.replace("\ufe0f", "")
            }
        )

    @cached_property
    def _by_base(self) -> dict[str, str]:
        return {base_emoji(each): each for each in self.names}

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        """Made from this list, so that the package's version does not change how a message is read."""
        longest_first = sorted(self._by_base.keys() - set(_USUALLY_TEXT), key=len, reverse=True)
        return re.compile("|".join(map(re.escape, longest_first)))

    def label_of(self, spelling: str) -> str | None:
        """The list's own spelling of an emoji, if it has it."""
        return self._by_base.get(base_emoji(spelling))

    def take_out(self, message: str) -> tuple[str, tuple[str, ...]]:
        """The message with no trace of its emoji, not even a space too many, and the distinct emoji.

        >>> EmojiList.installed().take_out("well done 👍🏽👍 mate❤")
        ('well done mate', ('👍', '❤️'))
        """
        found: dict[str, None] = {}

        def noted(match: re.Match[str]) -> str:
            found[self._by_base[match[0]]] = None
            return " "

        if not message.isascii():
            message = _LOOSE_JOINERS.sub("", self._pattern.sub(noted, base_emoji(message)))
        return " ".join(message.split()), tuple(found)
