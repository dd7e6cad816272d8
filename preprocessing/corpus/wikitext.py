"""The prose in a page of MediaWiki markup.

It is what mwparserfromhell's `strip_code` gives, less what is not prose. It is taken from the parser's flat
list of tokens, because building the tree and searching it take six times as long as making that list.
"""

import re
from collections.abc import Container, Iterable, Iterator
from html.entities import name2codepoint

from mwparserfromhell.definitions import INVISIBLE_TAGS
from mwparserfromhell.parser import CTokenizer, tokens  # type: ignore[attr-defined]
from mwparserfromhell.parser.builder import Builder
from mwparserfromhell.parser.tokenizer import Tokenizer
from mwparserfromhell.parser.tokens import Token

_NOT_PROSE_TAGS = {*INVISIBLE_TAGS, "ref", "references", "source", "syntaxhighlight", "table"}
# A dump does not list the aliases of its namespaces, such as Bild for Datei. So a picture is also known by
# its file's name, and a category by standing on a line with no prose.
_MEDIA_FILE = re.compile(
    r"\.(jpe?g|png|gif|svg|tiff?|webp|xcf|pdf|djvu|og[agv]|webm|mp3|wav|flac|mid)$", re.I
)
_LINE_OF_PREFIXED_LINKS = re.compile(r"\n(?:\[\[[^][:|\n]++:[^][\s][^][\n]*+\]\][ \t]*+)++$", re.MULTILINE)
_LANGUAGE_CODE = re.compile(r"[a-z]{2,3}(-[a-z]+)*|simple")
# Styles, switches such as __TOC__, and what an entity such as &#xD800; gives, which UTF-8 cannot hold.
_LEFT_OVER = re.compile(r"(?=['_\ud800-\udfff])(?:'{2,}|__[A-Z]+__|[\ud800-\udfff])")

# How each token that opens or closes a node changes the depth.
_NESTING = {
    **{getattr(tokens, f"{node}Open"): 1 for node in ("Argument", "ExternalLink", "Template", "Wikilink")},
    **{getattr(tokens, f"{node}Close"): -1 for node in ("Argument", "ExternalLink", "Template", "Wikilink")},
    tokens.CommentStart: 1,
    tokens.CommentEnd: -1,
    tokens.TagOpenOpen: 1,
    tokens.TagCloseClose: -1,
    tokens.TagCloseSelfclose: -1,
}


def prose(markup: str, namespaces: Container[str]) -> str:
    """A paragraph a line. `namespaces` are the folded names of the kinds of page that are not articles.

    >>> prose("An ''apple''{{sic}} is a [[fruit]].<ref>Smith</ref>[[Talk:Apple|Chat]]", {"talk"})
    'An apple is a fruit.'
    """
    markup = _LINE_OF_PREFIXED_LINKS.sub("\n", "\n" + markup)[1:]
    # Unbalanced quote marks are common, and parsing them as styles would leave the markup near them unread.
    context, skip_style_tags = 0, True
    found = (CTokenizer or Tokenizer)().tokenize(markup, context, skip_style_tags)
    lines = _LEFT_OVER.sub("", _shown(found, namespaces)).split("\n")
    return "\n".join(filter(None, map(str.strip, lines)))


def prose_of_all(pages: Iterable[str], namespaces: Container[str]) -> list[str]:
    return [text for page in pages if (text := prose(page, namespaces))]


def folded(namespace: str) -> str:
    return " ".join(namespace.replace("_", " ").split()).casefold()


def _shown(found: Iterable[Token], namespaces: Container[str]) -> str:
    """Each branch passes over the part of a node that is not shown. The loop meets the rest."""
    rest, pieces = iter(found), []
    for token in rest:
        kind = type(token)
        if kind is tokens.Text:
            pieces.append(token["text"])
        elif kind is tokens.WikilinkOpen:
            title, has_text = _up_to(tokens.WikilinkSeparator, rest)
            if _leaves_the_articles(_source(title).strip(), namespaces):
                if has_text:
                    _up_to(None, rest)
            elif not has_text:
                pieces.append(_shown(title, namespaces))
        elif kind is tokens.TemplateOpen or kind is tokens.CommentStart or kind is tokens.TagOpenClose:
            _up_to(None, rest)
        elif kind is tokens.TagOpenOpen:
            opening, has_contents = _up_to(tokens.TagCloseOpen, rest)
            name, _ = _up_to(tokens.TagAttrStart, iter(opening))
            if has_contents and _source(name).lower() in _NOT_PROSE_TAGS:
                _up_to(None, rest)
        elif kind is tokens.HTMLEntityStart:
            pieces.append(_entity(_up_to(tokens.HTMLEntityEnd, rest)[0]))
        elif kind is tokens.ExternalLinkOpen and token.brackets:
            _up_to(tokens.ExternalLinkSeparator, rest)
        elif kind is tokens.ArgumentOpen:
            _up_to(tokens.ArgumentSeparator, rest)
    return "".join(pieces)


def _up_to(wanted: type | None, rest: Iterator[Token]) -> tuple[list[Token], bool]:
    """Take the tokens before the open node's own `wanted` one, or else its end. Tell whether it had one."""
    taken: list[Token] = []
    depth = 0
    for token in rest:
        kind = type(token)
        if kind in _NESTING:
            depth += _NESTING[kind]
            if depth < 0:
                break
        elif kind is wanted and not depth:
            return taken, True
        taken.append(token)
    return taken, False


def _source(found: list[Token]) -> str:
    if len(found) == 1 and type(found[0]) is tokens.Text:
        return found[0]["text"]
    return str(Builder().build(found.copy()))


def _entity(parts: list[Token]) -> str:
    """A name, or `#` and digits, or `#`, `x` and hexadecimal digits."""
    value = parts[-1]["text"]
    return chr(name2codepoint[value] if len(parts) == 1 else int(value, 10 if len(parts) == 2 else 16))


def _leaves_the_articles(title: str, namespaces: Container[str]) -> bool:
    """Whether a link is to a picture, a category, another kind of page or another language's wiki."""
    prefix, colon, name = title.partition(":")
    if not (prefix and colon):
        return False
    return folded(prefix) in namespaces or bool(_LANGUAGE_CODE.fullmatch(prefix) or _MEDIA_FILE.search(name))
