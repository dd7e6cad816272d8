"""The prose of the articles in a MediaWiki XML dump."""

import codecs
import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from xml.parsers import expat

import mwparserfromhell
from mwparserfromhell.nodes import Tag, Wikilink

from preprocessing.errors import UserError, named
from preprocessing.files.reading import CHUNK_BYTES, Member, check_encoding
from preprocessing.files.streams import CutOffError
from preprocessing.files.tally import Tally

logger = logging.getLogger(__name__)

MAX_PAGE_CHARACTERS = 4_000_000  # About twice what Wikipedia lets a page be.
MAX_XML_DEPTH = 100
MAX_UNCLOSED_MARKS = 500  # The parser reads to the page's end for each.
_NOT_PROSE_TAGS = {"gallery", "math", "ref", "references", "source", "syntaxhighlight", "table", "timeline"}
# These work in every wiki, whatever its own names for them.
_BUILT_IN_NAMESPACES = {"category", "file", "image", "media"}
# A dump does not list the aliases of its namespaces, such as Bild for Datei. So a picture is also known by
# its file's name, and a category by standing on a line with no prose.
_MEDIA_FILE = re.compile(
    r"\.(jpe?g|png|gif|svg|tiff?|webp|xcf|pdf|djvu|og[agv]|webm|mp3|wav|flac|mid)$", re.I
)
_LINE_OF_PREFIXED_LINKS = re.compile(r"^(?:\[\[[^][:|\n]++:[^][\s][^][\n]*+\]\][ \t]*+)++$", re.MULTILINE)
_LANGUAGE_CODE = re.compile(r"[a-z]{2,3}(-[a-z]+)*|simple")
_DUMP_START = re.compile(r"\ufeff?\s*(<\?xml[^>]*>\s*)?<mediawiki[\s>]")
_LINE_BREAK = re.compile(r"</?br\b[^<>]*>", re.IGNORECASE)
_OPENING_TAG = re.compile(r"<[a-zA-Z][^<>]*(?<!/)>")
# Styles, switches such as __TOC__, and what an entity such as &#xD800; gives, which UTF-8 cannot hold.
_LEFT_OVER = re.compile(r"'{2,}|__[A-Z]+__|[\ud800-\udfff]")


def is_dump(head: bytes, encoding: str = "utf-8") -> bool:
    check_encoding(encoding)
    return any(_DUMP_START.match(head.decode(each, "replace")) for each in ("utf-8", encoding))


def articles(member: Member, encoding: str = "utf-8") -> Iterator[str]:
    """Each article's last revision, a paragraph a line. A dump that is cut off gives what it has."""
    pieces = _pieces(member)
    # XML names its own encoding, and `encoding` may be meant for another file. It counts where it is needed.
    transcode = codecs.lookup(encoding).name != "utf-8" and not _is_utf8(member.head)
    dump = _Dump(member.name, "utf-8" if transcode else None)
    for data in _as_utf8(pieces, encoding, member.name) if transcode else pieces:
        dump.feed(data)
        yield from dump.take_articles()
    if dump.open_tags:
        logger.warning("%s is cut off, and is read as far as it goes", member.name)
        while dump.open_tags:
            dump.end(dump.open_tags[-1])
        yield from dump.take_articles()
    dump.tally.report()


def _pieces(member: Member) -> Iterator[bytes]:
    with suppress(CutOffError):  # The XML's open tags will show it, as in a dump that is not compressed.
        while data := member.stream.read1(CHUNK_BYTES):
            yield data


def _is_utf8(head: bytes) -> bool:
    return b"\0" not in head and "\ufffd" not in head.decode(errors="replace")[:-1]


def _as_utf8(pieces: Iterator[bytes], encoding: str, name: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)()  # It is never told of the end, which may be a cut.
    try:
        yield from (decoder.decode(data).encode() for data in pieces)
    except UnicodeError:
        raise UserError(
            f"{name} is not {encoding} text. Name its encoding with {named('encoding')}."
        ) from None


def _unclosed_marks(markup: str) -> int:
    tags = len(_OPENING_TAG.findall(markup)) - markup.count("</")
    return max(tags, markup.count("[") - markup.count("]"), markup.count("{{") - markup.count("}}"))


def _prose(markup: str, namespaces: set[str]) -> str:
    # Unbalanced quote marks are common, and parsing them as styles would leave the markup near them unread.
    code = mwparserfromhell.parse(_LINE_OF_PREFIXED_LINKS.sub("", markup), skip_style_tags=True)
    for node in code.filter():
        if isinstance(node, Tag) and str(node.tag).lower() in _NOT_PROSE_TAGS:
            node.contents = ""
        elif isinstance(node, Wikilink) and _leaves_the_articles(str(node.title).strip(), namespaces):
            node.text = ""
    lines = _LEFT_OVER.sub("", code.strip_code(collapse=False)).split("\n")
    return "\n".join(filter(None, map(str.strip, lines)))


def _leaves_the_articles(title: str, namespaces: set[str]) -> bool:
    """Whether a link is to a picture, a category, another kind of page or another language's wiki."""
    prefix, colon, name = title.partition(":")
    if not (prefix and colon):
        return False
    return _folded(prefix) in namespaces or bool(_LANGUAGE_CODE.fullmatch(prefix) or _MEDIA_FILE.search(name))


def _folded(namespace: str) -> str:
    return " ".join(namespace.replace("_", " ").split()).casefold()


class _Dump:
    """Follows the XML as it streams by, and holds only the pages that have not been taken."""

    def __init__(self, name: str, encoding: str | None) -> None:
        self.name = name
        self.open_tags: list[str] = []
        self.namespaces = set(_BUILT_IN_NAMESPACES)
        self.page: dict[str, str] = {}
        self.pieces: list[str] = []
        self.size = 0
        self.bytes_fed = 0
        self.finished: list[str] = []
        self.tally = Tally(name, item="page")
        self.parser = expat.ParserCreate(encoding)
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
            self.namespaces.add(_folded("".join(self.pieces)))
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
        return not (colon and _folded(prefix) in self.namespaces)

    def too_long(self) -> UserError:
        return UserError(
            f"{self.name}, line {self.parser.CurrentLineNumber:,}, is in a page longer than the limit of "
            f"{MAX_PAGE_CHARACTERS:,} characters. Remove that page."
        )
