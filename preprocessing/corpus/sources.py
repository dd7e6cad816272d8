"""From what the user names as a corpus to a stream of text."""

import glob
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from preprocessing.errors import UserError, named
from preprocessing.files import downloads
from preprocessing.files.reading import CHUNK_BYTES, Member, check_encoding, is_clutter, members
from preprocessing.tables.options import TableOptions
from preprocessing.tables.source import Source, Wanted
from preprocessing.tables.table import table_of
from preprocessing.vectors.reading import holds_vectors

if TYPE_CHECKING:
    from preprocessing.resources import Resources

__all__ = ["find_sources", "read_chunks"]

logger = logging.getLogger(__name__)

_DUMP_START = re.compile(r"\ufeff?\s*(<\?xml[^>]*>\s*)?<mediawiki[\s>]")


def find_sources(specs: Sequence[str | Path]) -> list[Path]:
    """The files that paths, folders, globs and download names stand for: in the order given, each once."""
    found: dict[Path, Path] = {}
    for spec in specs:
        for path in _expand(str(spec)):
            found.setdefault(path.resolve(), path)
    return list(found.values())


def _expand(spec: str) -> list[Path]:
    path = Path(spec).expanduser()
    if spec and path.exists():
        matches = [path]
    elif spec in downloads.CORPORA:
        return [downloads.fetch(downloads.CORPORA[spec])]
    else:
        # Path.glob takes no absolute pattern.
        matches = sorted(map(Path, glob.glob(str(path), recursive=True))) if spec else []  # noqa: PTH207
    if not matches:
        raise UserError(
            f"{spec or 'An empty path'} does not exist. "
            f"Name a file, a folder, a glob or one of {', '.join(downloads.CORPORA)}."
        )
    files = [file for match in matches for file in (_files_in(match) if match.is_dir() else [match])]
    if not files:
        raise UserError(f"{spec} holds no files. Name a folder with text in it.")
    return files


def _files_in(folder: Path) -> list[Path]:
    inside = (path for path in folder.rglob("*") if not is_clutter(path.relative_to(folder)))
    return sorted(path for path in inside if path.is_file())


def read_chunks(
    paths: Iterable[str | Path],
    *,
    encoding: str = "utf-8",
    text_column: Any = None,
    resources: "Resources | None" = None,
    **options: Any,
) -> Iterator[str]:
    """The text of all files, in pieces of at most about CHUNK_BYTES characters that are cut anywhere.

    Lines end with "\\n", and so does each file, archive member, article and row.
    `options` are the other settings of `TableOptions`, such as `delimiter`.
    With `resources`, a MediaWiki dump is read on several cores.
    """
    wanted = Wanted("corpus", TableOptions(encoding=encoding, text_column=text_column, **options))
    for path in paths:
        for member in members(path):
            chunk = "\n"
            for chunk in _member_chunks(member, wanted, resources):
                yield chunk
            if not chunk.endswith("\n"):
                yield "\n"


def _member_chunks(member: Member, wanted: Wanted, resources: "Resources | None") -> Iterator[str]:
    if holds_vectors(member.head):
        raise UserError(
            f"{member.name} holds word vectors. Give it as {named('vectors')} or {named('init_vectors')}."
        )
    if _is_dump(member.head, wanted.options.encoding):
        from preprocessing.corpus import mediawiki  # Other corpora need not wait for its parser.

        # Half of the memory is left for the table of tokens.
        room = min(resources.threads, resources.memory // 2 // mediawiki.BYTES_A_PROCESS) if resources else 1
        return _gather(mediawiki.articles(member, wanted.options.encoding, processes=max(1, room)))
    source = Source(member, wanted)
    if table := table_of(source):
        return _gather(text for _, text, _ in table)
    if wanted.options.text_column:  # No mistake: `run` has one such flag for the corpus and its tables.
        logger.info("%s is not a table, so all of it is read", member.name)
    return source.chunks()


def _is_dump(head: bytes, encoding: str) -> bool:
    check_encoding(encoding)
    return any(_DUMP_START.match(head.decode(each, "replace")) for each in ("utf-8", encoding))


def _gather(texts: Iterable[str]) -> Iterator[str]:
    """Join short texts and cut long ones."""
    held, size = [], 0
    for text in texts:
        held.append(text.replace("\r\n", "\n").replace("\r", "\n") + "\n")
        size += len(held[-1])
        if size >= CHUNK_BYTES:
            joined = "".join(held)
            yield from (joined[start : start + CHUNK_BYTES] for start in range(0, size, CHUNK_BYTES))
            held, size = [], 0
    if held:
        yield "".join(held)
