"""The prose of the articles in a MediaWiki XML dump."""

import codecs
import logging
import re
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import suppress
from xml.parsers import expat

from preprocessing.corpus import wikitext
from preprocessing.corpus.workers import Workers
from preprocessing.errors import UserError, named
from preprocessing.files.reading import CHUNK_BYTES, Member
from preprocessing.files.streams import CutOffError
from preprocessing.files.tally import Tally

logger = logging.getLogger(__name__)

MAX_PAGE_CHARACTERS = 4_000_000  # About twice what Wikipedia lets a page be.
MAX_XML_DEPTH = 100
MAX_UNCLOSED_MARKS = 500  # The parser reads to the page's end for each.
BYTES_A_PROCESS = 64 << 20  # An interpreter, and the tokens of a long page.
_BATCH_CHARACTERS = 250_000
_CHARACTERS_BEFORE_WORKERS = 2_000_000  # A smaller dump is done before they would have paid for their start.
# These work in every wiki, whatever its own names for them.
_BUILT_IN_NAMESPACES = {"category", "file", "image", "media"}
_LINE_BREAK = re.compile(r"</?br\b[^<>]*>", re.IGNORECASE)
_OPENING_TAG = re.compile(r"<[a-zA-Z][^<>]*(?<!/)>")


def articles(member: Member, encoding: str = "utf-8", processes: int = 1) -> Iterator[str]:
    """Each article's last revision, a paragraph a line. A dump that is cut off gives what it has."""
    pending: deque[tuple[Future[list[str]], int]] = deque()
    seen = 0
    with Workers(processes) as workers:
        for pages, namespaces in _batches(member, encoding):
            seen += (size := sum(map(len, pages)))
            if processes == 1 or seen < _CHARACTERS_BEFORE_WORKERS:
                yield from wikitext.prose_of_all(pages, namespaces)
                continue
            # Room goes by size, so that fewer processes work at once on pages that need much memory.
            while pending and size + sum(each for _, each in pending) > 3 * _BATCH_CHARACTERS * processes:
                yield from pending.popleft()[0].result()
            pending.append((workers.submit(wikitext.prose_of_all, pages, namespaces), size))
        for batch, _ in pending:
            yield from batch.result()


def _batches(member: Member, encoding: str) -> Iterator[tuple[list[str], frozenset[str]]]:
    """The markup of some articles, and the wiki's namespaces."""
    pieces = _pieces(member)
    # XML names its own encoding, and `encoding` may be meant for another file. It counts where it is needed.
    transcode = codecs.lookup(encoding).name != "utf-8" and not _is_utf8(member.head)
    dump = _Dump(member.name, "utf-8" if transcode else None)
    for data in _as_utf8(pieces, encoding, member.name) if transcode else pieces:
        dump.feed(data)
        if dump.finished_size >= _BATCH_CHARACTERS:
            yield dump.take_articles()
    if dump.open_tags:
        logger.warning("%s is cut off, and is read as far as it goes", member.name)
        while dump.open_tags:
            dump.end(dump.open_tags[-1])
    yield dump.take_articles()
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
        self.finished_size = 0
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

    def take_articles(self) -> tuple[list[str], frozenset[str]]:
        pages, self.finished, self.finished_size = self.finished, [], 0
        return pages, frozenset(self.namespaces)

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
            self.namespaces.add(wikitext.folded("".join(self.pieces)))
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
            self.finished_size += len(markup) + 1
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
        return not (colon and wikitext.folded(prefix) in self.namespaces)

    def too_long(self) -> UserError:
        return UserError(
            f"{self.name}, line {self.parser.CurrentLineNumber:,}, is in a page longer than the limit of "
            f"{MAX_PAGE_CHARACTERS:,} characters. Remove that page."
        )
