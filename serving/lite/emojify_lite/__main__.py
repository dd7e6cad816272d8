"""`emojify-lite FILE [SENTENCE ...]`: a line of JSON for each sentence."""

import argparse
import codecs
import json
import os
import re
import sys
from collections.abc import Iterator

from emojify_lite import Model, ModelError

# A terminal would obey these, and JSON leaves them as they are.
_UNSAFE = re.compile("[\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")
_BROKEN_PIPE, _INTERRUPTED = 141, 130


def main() -> None:
    parser = argparse.ArgumentParser("emojify-lite", description="Write a line of JSON for each sentence.")
    parser.add_argument("model", help="The file that `emojify run --onnx FILE` wrote.")
    parser.add_argument("sentence", nargs="*", default=[], help="By default, each line of standard input.")
    parser.add_argument("--signature", choices=Model.signatures, default="labels", help="By default labels.")
    arguments = parser.parse_intermixed_args()
    if not arguments.sentence and sys.stdin.isatty():
        print("Type a sentence on each line.", file=sys.stderr)
    try:
        model = Model(arguments.model)
        for text in map(os.fsencode, arguments.sentence) if arguments.sentence else _lines():
            _write(text, model, arguments.signature)
    except BrokenPipeError:
        os._exit(_BROKEN_PIPE)  # Python's own exit would flush into the closed pipe and complain.
    except (ModelError, OSError) as error:
        parser.exit(2, f"Error: {error}\n")
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)


def _lines() -> Iterator[bytes]:
    for number, line in enumerate(sys.stdin.buffer, 1):
        if number == 1 and line.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise ModelError("The input is UTF-16. Save it as UTF-8.")
        try:
            line.decode()
        except UnicodeDecodeError:
            raise ModelError(f"Line {number} of the input is not UTF-8. Save it as UTF-8.") from None
        yield from line.removeprefix(codecs.BOM_UTF8).splitlines()


def _write(text: bytes, model: Model, signature: str) -> None:
    answer = {name: column.tolist()[0] for name, column in model.predict([text], signature).items()}
    line = json.dumps({"text": text.decode(errors="replace"), **answer}, ensure_ascii=False)
    sys.stdout.buffer.write(_UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", line).encode() + b"\n")
    sys.stdout.buffer.flush()  # The other end of a pipe may wait for this answer before it asks again.


if __name__ == "__main__":
    main()
