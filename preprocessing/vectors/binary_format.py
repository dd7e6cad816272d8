"""word2vec binary: a header line, then for each word its bytes, a space and little-endian float32."""

import re

import numpy as np

from preprocessing.errors import UserError, named
from preprocessing.files.reading import CHUNK_BYTES, Member
from preprocessing.vectors.collector import MAX_WORD_CHARACTERS, Collector, Header, check_dim
from preprocessing.vectors.word_vectors import WordVectors

_MAX_WORD_BYTES = 4 * MAX_WORD_CHARACTERS


def read_binary(member: Member, header: Header, max_vocab: int | None, encoding: str) -> WordVectors:
    check_dim(header.dim, member.name)
    member.stream.readline()
    collector = Collector(member.name, "record", header, max_vocab)
    # The original tool ends a record with a line end, and gensim does not.
    record = re.compile(rb"\n?+([^ \n]{0,%d}+) (.{%d})" % (_MAX_WORD_BYTES, 4 * header.dim), re.DOTALL)
    pending, unreadable = b"", 0
    while collector.room != 0 and (data := member.stream.read(CHUNK_BYTES)):
        pending += data
        words: list[str] = []
        rows, end, room = [], 0, collector.room
        while len(words) != room and (found := record.match(pending, end)):
            words.append(_decode(found[1], encoding))
            rows.append(found[2])
            end = found.end()
        pending = pending[end:]
        # A few words are cut in mid-character by the original tool. If most are, these are not words.
        unreadable += words.count("")
        if 2 * unreadable > collector.rows_read + len(words):
            raise UserError(
                f"Most words of {member.name} are not {encoding}. "
                f"Name their encoding with {named('encoding')}, or check the dimension in its header."
            )
        if words:
            block = np.frombuffer(b"".join(rows), "<f4").astype(np.float32).reshape(-1, header.dim)
            collector.add(words, block, range(collector.rows_read + 1, collector.rows_read + len(words) + 1))
        if collector.room != 0 and len(pending) > _MAX_WORD_BYTES + 4 * header.dim + 2:
            if b" " not in pending[: _MAX_WORD_BYTES + 2]:
                raise collector.long_word(collector.rows_read + 1)
            break
    if collector.room != 0 and pending.strip():
        raise collector.wrong_count(f"record {collector.rows_read + 1:,} does not fit that")
    return collector.finish()


def _decode(word: bytes, encoding: str) -> str:
    try:
        return word.decode(encoding)
    except UnicodeError:
        return ""
