"""Each reader meets input far past a limit, in a process whose memory is capped."""

import gzip
import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the cap.")

CAPPED_READER = """
import resource, sys
import psutil
from preprocessing.corpus.sources import read_chunks
from preprocessing.errors import UserError
from preprocessing.tables import read_labelled
from preprocessing.vectors import read_vectors

readers = {"corpus": lambda path: list(read_chunks([path])), "table": read_labelled, "vectors": read_vectors}
cap = psutil.Process().memory_info().vms + 200 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
print("Ready.", flush=True)
for line in sys.stdin:
    reader, path = line.strip().split(" ", 1)
    try:
        readers[reader](path)
        print("Accepted.", flush=True)
    except (UserError, MemoryError) as error:
        print(repr(error), flush=True)
"""
FLOAT = b"\0\0\x80?"


def endless(start, unit):
    """A gzip file of a gigabyte of `unit`."""
    return gzip.compress(start) + gzip.compress(unit * (2**20 // len(unit))) * 1024


CASES = {
    "text line": ("vectors", endless(b"cat 1 2\n", b"x"), "line 2, is longer than the limit of 1,000,000"),
    "text word": ("vectors", b"x" * 10_001 + b" 1 2\n", "word longer than the limit of 10,000"),
    "text dimension": ("vectors", b"cat" + b" 1.5" * 10_001 + b"\n", "limit is 1 to 10,000"),
    "text count": ("vectors", b"99999999999 2\ncat 1 2\n", "ends after 1"),
    "binary word": ("vectors", endless(b"2 1\na " + FLOAT, b"x"), "word longer than the limit of 10,000"),
    "binary dimension": ("vectors", b"1 99999999999\ncat " + FLOAT, "limit is 1 to 10,000"),
    "binary count": ("vectors", b"99999999999 1\ncat " + FLOAT, "ends after 1"),
    "row": ("table", endless(b"text,label\n", b"word "), "line 2, is longer than the limit of 1,000,000"),
    "open quote": ("table", endless(b'text,label\n"', b"a b,1\n"), "row longer than the limit of 1,000,000"),
    "JSON item": ("table", endless(b'[{"text": "', b"word "), "An item has a limit of 1,000,000"),
    "JSON line": ("table", endless(b'{"text": "', b"word "), "line 1, is longer than the limit of 1,000,000"),
    "fastText": ("table", endless(b"__label__a b\n__label__a", b" word"), "line 2, is longer than the limit"),
    "columns": ("table", b"a," * 400_000 + b"\n", "the limit is 1,000"),
    "label": ("table", b"text,label\ngood game," + b"x" * 201, "label longer than the limit of 200"),
    "page": ("corpus", endless(b"<mediawiki><page><text>", b"word "), "limit of 4,000,000"),
    "tag": ("corpus", endless(b"<mediawiki><", b"x"), "limit of 4,000,000"),
    "nesting": ("corpus", endless(b"<mediawiki>", b"<a>"), "limit of 100"),
}


@pytest.fixture(scope="module")
def capped():
    command, pipe = [sys.executable, "-c", CAPPED_READER], subprocess.PIPE
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=environment) as process:
        assert process.stdout.readline() == "Ready.\n"
        yield process


@pytest.mark.parametrize("case", CASES)
def test_input_past_a_limit_is_refused_in_little_memory(capped, tmp_path, case):
    reader, data, message = CASES[case]
    (tmp_path / "file").write_bytes(data)
    print(reader, tmp_path / "file", file=capped.stdin, flush=True)
    assert message in capped.stdout.readline()
