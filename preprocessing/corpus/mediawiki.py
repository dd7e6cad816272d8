"""The prose of the articles in a MediaWiki XML dump."""

import logging
import re
from collections.abc import Iterator
from xml.parsers import expat

import mwparserfromhell
from mwparserfromhell.nodes import Tag, Wikilink

from preprocessing.errors import UserError
from preprocessing.files.reading import CHUNK_BYTES, Member
from preprocessing.files.tally import Tally

logger = logging.getLogger(__name__)

MAX_PAGE_CHARACTERS = 4_000_000  # About twice what Wikipedia lets a page be.
MAX_XML_DEPTH = 100
MAX_UNCLOSED_MARKS = 500  # The parser reads to the page's end for each.
_NOT_PROSE_TAGS = {"gallery", "math", "ref", "references", "source", "syntaxhighlight", "table", "timeline"}
# These work in every wiki, whatever its own names for them.
_BUILT_IN_NAMESPACES = {"category", "file", "image", "media"}
_LANGUAGE_CODE = re.compile(r"[a-z]{2,3}(-[a-z]+)*|simple")
_LINE_BREAK = re.compile(r"</?br\b[^<>]*>", re.IGNORECASE)
_OPENING_TAG = re.compile(r"<[a-zA-Z][^<>]*(?<!/)>")
# Styles, switches such as __TOC__, and what an entity such as &#xD800; gives, which UTF-8 cannot hold.
_LEFT_OVER = re.compile(r"'{2,}|__[A-Z]+__|[\ud800-\udfff]")


def is_dump(head: bytes) -> bool:
    return bool(re.match(rb"(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?<mediawiki[\s>]", head))


def articles(member: Member) -> Iterator[str]:
    """Each article's last revision, a paragraph a line. A dump that is cut off gives what it has."""
    dump = _Dump(member.name)
    while data := member.stream.read(CHUNK_BYTES):
        dump.feed(data)
        yield from dump.take_articles()
    if dump.open_tags:
        logger.info("%s is cut off, and is read as far as it goes", member.name)
        while dump.open_tags:
            dump.end(dump.open_tags[-1])
        yield from dump.take_articles()
    dump.tally.report()


def _unclosed_marks(markup: str) -> int:
    tags = len(_OPENING_TAG.findall(markup)) - markup.count("</")
    return max(tags, markup.count("[") - markup.count("]"), markup.count("{{") - markup.count("}}"))


def _prose(markup: str, namespaces: set[str]) -> str:
    # Unbalanced quote marks are common, and parsing them as styles would leave the markup near them unread.
    code = mwparserfromhell.parse(markup, skip_style_tags=True)
    for node in code.filter():
        if isinstance(node, Tag) and str(node.tag).lower() in _NOT_PROSE_TAGS:
            node.contents = ""
        elif isinstance(node, Wikilink):
            prefix, colon, _ = str(node.title).strip().partition(":")
            if colon and (prefix.casefold() in namespaces or _LANGUAGE_CODE.fullmatch(prefix)):
                node.text = ""
    lines = _LEFT_OVER.sub("", code.strip_code(collapse=False)).split("\n")
    return "\n".join(filter(None, map(str.strip, lines)))


class _Dump:
    """Follows the XML as it streams by, and holds only the pages that have not been taken."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.open_tags: list[str] = []
        self.namespaces = set(_BUILT_IN_NAMESPACES)
        self.page: dict[str, str] = {}
        self.pieces: list[str] = []
        self.size = 0
        self.bytes_fed = 0
        self.finished: list[str] = []
        self.tally = Tally(name, item="page")
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self.start
        self.parser.EndElementHandler = self.end
        self.parser.CharacterDataHandler = self.characters
        self.parser.buffer_text = True

    def feed(self, data: bytes) -> None:
        try:
            self.parser.Parse(data)
        except expat.ExpatError as error:
            raise UserError(f"{self.name} is damaged XML ({error}). Download it again.") from None
        self.bytes_fed += len(data)
        if self.bytes_fed - self.parser.CurrentByteIndex > MAX_PAGE_CHARACTERS:  # A tag with no end.
            raise self.too_long()

    def take_articles(self) -> Iterator[str]:
        pages, self.finished = self.finished, []
        return filter(None, (_prose(markup, self.namespaces) for markup in pages))

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self.open_tags.append(tag)
        if len(self.open_tags) > MAX_XML_DEPTH:
            raise UserError(f"{self.name} nests its tags deeper than the limit of {MAX_XML_DEPTH}.")
        self.pieces, self.size = [], 0

    def characters(self, text: str) -> None:
        self.pieces.append(text)
        self.size += len(text)
        if self.size > MAX_PAGE_CHARACTERS:
            raise self.too_long()

    def end(self, tag: str) -> None:
        self.open_tags.pop()
        if tag == "namespace":
            self.namespaces.add("".join(self.pieces).casefold())
            self.namespaces.discard("")
        elif tag in ("title", "ns", "redirect", "text"):
            self.page[tag] = "".join(self.pieces)
        elif tag == "page":
            if self.is_article():
                self.keep(_LINE_BREAK.sub(" ", self.page.get("text", "")))
            self.page = {}

    def keep(self, markup: str) -> None:
        if _unclosed_marks(markup) <= MAX_UNCLOSED_MARKS:
            self.finished.append(markup)
        else:
            reason = f"with more unclosed tags or brackets than the limit of {MAX_UNCLOSED_MARKS}"
            self.tally.add(reason, self.parser.CurrentLineNumber)

    def is_article(self) -> bool:
        if "redirect" in self.page or self.page.get("text", "").lstrip()[:9].upper() == "#REDIRECT":
            return False
        if "ns" in self.page:
            return self.page["ns"] == "0"
        # Dumps as old as enwik8 give the namespace only in the title.
        prefix, colon, _ = self.page.get("title", "").partition(":")
        return not (colon and prefix.casefold() in self.namespaces)

    def too_long(self) -> UserError:
        return UserError(
            f"{self.name}, line {self.parser.CurrentLineNumber:,}, is in a page longer than the limit of "
            f"{MAX_PAGE_CHARACTERS:,} characters. Remove that page."
        )
