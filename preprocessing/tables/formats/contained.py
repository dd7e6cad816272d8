"""Running a reader in a process of its own, whose memory is capped.

A few kilobytes of a workbook or of Parquet can stand for gigabytes, and the libraries that unpack them
abort the process when memory runs out. Only Linux enforces the cap.
"""

import os
import pickle
import resource
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module
from typing import IO, Any

import orjson
import psutil

from preprocessing.errors import UserError
from preprocessing.files.reading import Member

MAX_MEMORY_BYTES = 1_000_000_000
_REFUSED, _DAMAGED = 2, 3


def contained(
    member: Member, kind: str, library: str, reader: Callable[..., Any], *arguments: Any
) -> Iterator[Any]:
    """What `reader(file, *arguments)` yields, as JSON has it. Its UserError completes "FILE ..."."""
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(sys.path),
        "ARROW_DEFAULT_MEMORY_POOL": "system",  # The others reserve more than they use.
        "MALLOC_ARENA_MAX": "1",
        "OPENBLAS_NUM_THREADS": "1",
    }
    task = pickle.dumps((library, reader, arguments)).hex()
    command = [sys.executable, "-P", "-c", f"from {__name__} import work; work()", task]
    with (
        member.seekable() as file,
        subprocess.Popen(
            command, stdin=file, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment
        ) as process,
    ):
        problem = ""
        for line in process.stdout or ():
            if line.startswith(b"!"):
                problem = orjson.loads(line[1:])
            elif line.endswith(b"\n"):
                yield orjson.loads(line)
    if process.returncode == _REFUSED:
        raise UserError(f"{member.name} {problem}")
    if process.returncode == _DAMAGED:
        raise UserError(f"{member.name} is not {kind} that can be read ({problem}). Save it as CSV.")
    if process.returncode:
        raise UserError(
            f"{member.name} needs more than the limit of {MAX_MEMORY_BYTES:,} bytes of memory to unpack. "
            "Save it as CSV or JSON Lines."
        )


def work() -> None:
    library, reader, arguments = pickle.loads(bytes.fromhex(sys.argv[1]))
    output: IO[bytes] = sys.stdout.buffer
    try:
        import_module(library)  # Before the cap is set, which is for the data.
        cap = psutil.Process().memory_info().vms + MAX_MEMORY_BYTES
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError, OSError):  # A lower cap may be in force.
            resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
        os.lseek(0, 0, os.SEEK_SET)
        for piece in reader(open(0, "rb"), *arguments):  # noqa: SIM115
            output.write(orjson.dumps(piece, default=_as_text, option=orjson.OPT_APPEND_NEWLINE))
    except MemoryError:
        raise
    except BaseException as error:  # A panic in Rust is no Exception.
        output.write(b"!" + orjson.dumps(str(error).partition("\n")[0]))
        sys.exit(_REFUSED if isinstance(error, UserError) else _DAMAGED)


def _as_text(value: object) -> object:
    """Older programs write text to Parquet as bytes. Other bytes, such as an image's, are no text."""
    if not isinstance(value, bytes):
        return str(value)
    try:
        return value.decode()
    except UnicodeDecodeError:
        return {"bytes": len(value)}
