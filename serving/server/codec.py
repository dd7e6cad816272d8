"""TensorFlow Serving's JSON for predict: a request into arrays, and arrays into a reply."""

import base64
import codecs
import json
import math
import re
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from serving.server.errors import Code, RestError
from serving.server.tensor_specs import Arrays, Signature, Tensor, row_count

MAX_NESTING = 32
_TOO_DEEP = f"The request is nested too deeply: the limit is {MAX_NESTING} levels."

# The JSON values that each type takes. Nothing is coerced, but a whole number will do for a float.
_JSON_TYPES: dict[str, set[type]] = {
    "string": {str, dict},
    "bool": {bool},
    **{f"float{bits}": {int, float} for bits in (32, 64)},
    **{f"{kind}{bits}": {int} for kind in ("int", "uint") for bits in (8, 16, 32, 64)},
}
_JSON_NAMES = {
    str: "a string",
    dict: "an object",
    bool: "a boolean",
    int: "a whole number",
    float: "a fraction",
    type(None): "null",
}
# Unlike orjson, this can do as the stock server does: read NaN, stop at the closing brace, and take the
# first of two equal keys.
_DECODER = json.JSONDecoder(object_pairs_hook=lambda pairs: dict(reversed(pairs)))
_LOW_SURROGATE = re.compile(rb"\\u[dD][c-fC-F]")
_UP_TO_A_LONE_LOW_SURROGATE = re.compile(
    rb"""
    (?: [^\\]++ | \\u[dD][89abAB]..\\u[dD][c-fC-F].. | \\(?!u[dD][c-fC-F]). )*+  # Text, pairs, other escapes.
    \\u (?P<code> [dD][c-fC-F][0-9a-fA-F]{2} )
    """,
    re.VERBOSE,
)


@dataclass(frozen=True, slots=True)
class PredictRequest:
    signature_name: str
    document: dict[str, Any]

    @property
    def in_rows(self) -> bool:
        return "instances" in self.document


def parse_request(body: bytes | bytearray) -> PredictRequest:
    try:
        document, _ = _DECODER.raw_decode(_json_text(body))
    except RecursionError:
        raise RestError(_TOO_DEEP) from None
    except ValueError as error:
        raise RestError(f"JSON Parse error: {error}") from None
    if not isinstance(document, dict):
        raise RestError('The body must be a JSON object, such as {"instances": ["hello"]}.')
    signature_name = document.get("signature_name", "")
    if not isinstance(signature_name, str):
        raise RestError("signature_name must be a string.")
    return PredictRequest(signature_name or "serving_default", document)


def _json_text(body: bytes | bytearray) -> str:
    r"""Text whose strings give the stock server's bytes when they are encoded with `surrogateescape`.

    Bytes that are not UTF-8 reach the model as they came, and a lone `\udf55` as the three bytes that
    would encode it. A lone high surrogate is left for that encoding to refuse.
    """
    if _LOW_SURROGATE.search(body):
        mended, start = bytearray(), 0
        while found := _UP_TO_A_LONE_LOW_SURROGATE.match(body, start):
            mended += body[start : found.start("code") - len(rb"\u")]
            mended += chr(int(found["code"], 16)).encode(errors="surrogatepass")
            start = found.end()
        body = mended + body[start:]
    return body.removeprefix(codecs.BOM_UTF8).decode(errors="surrogateescape").lstrip(" \t\r\n")


def decode_inputs(request: PredictRequest, signature: Signature, max_rows: int) -> Arrays:
    if request.in_rows == ("inputs" in request.document):
        raise RestError("The body must have exactly one of the keys 'instances' and 'inputs'.")
    if request.in_rows:
        columns = _columns_of_rows(request.document["instances"], signature)
    else:
        columns = _columns(request.document["inputs"], signature)
    for column in columns.values():
        if isinstance(column, list) and len(column) > max_rows:
            raise RestError(
                f"The request has {len(column):,} rows, but the limit is {max_rows:,} (--max_batch_size). "
                "Send it in parts."
            )
    return {name: _array(name, column, signature.inputs[name]) for name, column in columns.items()}


def _is_b64(value: Any) -> bool:
    return isinstance(value, dict) and len(value) == 1 and isinstance(value.get("b64"), str)


def _is_named(value: Any) -> bool:
    return isinstance(value, dict) and not _is_b64(value)


def _only_input(signature: Signature) -> str:
    if len(signature.inputs) != 1:
        raise RestError(f"Values must be named, because the inputs are {sorted(signature.inputs)}.")
    return next(iter(signature.inputs))


def _columns_of_rows(rows: Any, signature: Signature) -> dict[str, Any]:
    if not isinstance(rows, list) or not rows:
        raise RestError("'instances' must be a list of one row or more.")
    if not _is_named(rows[0]):
        return {_only_input(signature): rows}
    for index, row in enumerate(rows):
        if not isinstance(row, dict) or row.keys() != signature.inputs.keys():
            raise RestError(f"Instance {index} must be an object with the keys {sorted(signature.inputs)}.")
    return {name: [row[name] for row in rows] for name in signature.inputs}


def _columns(inputs: Any, signature: Signature) -> dict[str, Any]:
    if not _is_named(inputs):
        return {_only_input(signature): inputs}
    if missing := sorted(signature.inputs.keys() - inputs.keys()):
        raise RestError(f"'inputs' lacks {missing}.")
    return {name: inputs[name] for name in signature.inputs}


def _flatten(name: str, value: Any) -> tuple[list[Any], tuple[int, ...], set[type]]:
    """The elements of nested lists, their shape and their types, found a level at a time."""
    level, shape, types = [value], [], {type(value)}
    while list in types:
        if len(types) > 1 or len(set(map(len, level))) > 1:
            raise RestError(f"Input '{name}' is ragged: its lists must have the same length and depth.")
        shape.append(len(level[0]))
        if len(shape) > MAX_NESTING:
            raise RestError(_TOO_DEEP)
        level = list(chain.from_iterable(level))
        types = set(map(type, level))
    return level, tuple(shape), types


def _array(name: str, value: Any, tensor: Tensor) -> NDArray[Any]:
    if tensor.dtype not in _JSON_TYPES:
        raise RestError(f"Input '{name}' is {tensor.dtype}, which JSON cannot carry.", Code.UNIMPLEMENTED)
    elements, shape, types = _flatten(name, value)
    if wrong := types - _JSON_TYPES[tensor.dtype]:
        raise RestError(f"Input '{name}' takes {tensor.dtype}, but holds {_JSON_NAMES[wrong.pop()]}.")
    if not tensor.admits(shape):
        raise RestError(f"Input '{name}' must have the shape {tensor.shape}, but it has {shape}.")
    try:
        if tensor.dtype == "string":
            return np.array([_bytes(element) for element in elements], object).reshape(shape)
        with np.errstate(over="raise"):
            return np.array(elements, tensor.dtype).reshape(shape)
    except (ValueError, ArithmeticError) as error:
        raise RestError(f"Input '{name}' has a value that is not a valid {tensor.dtype}: {error}") from None


def _bytes(element: str | dict[str, Any]) -> bytes:
    if isinstance(element, str):
        return element.encode(errors="surrogateescape")
    if not _is_b64(element):
        raise ValueError('the only object that stands for a string is {"b64": "..."}.')
    # As in the stock server, line breaks are free, and padding is either whole or absent.
    encoded = b"".join(element["b64"].encode().split()).replace(b".", b"=")
    digits = encoded.rstrip(b"=")
    padded = digits + b"=" * (-len(digits) % 4)
    if encoded not in (digits, padded):
        raise ValueError("its base64 has the wrong padding.")
    return base64.b64decode(padded, validate=True)


def encode_reply(outputs: Arrays, signature: Signature, in_rows: bool) -> bytes:
    if in_rows and row_count(outputs) is None:
        raise RestError("The outputs do not share a first dimension, so ask with 'inputs', not 'instances'.")
    columns = {name: _json_value(name, array, signature.outputs[name]) for name, array in outputs.items()}
    reply = _dumped(columns, in_rows)
    if b"null" not in reply:  # orjson's NaN and Infinity. One search costs less than checking each array.
        return reply
    spelled = {
        name: _spelled_out(array[()])
        for name, array in outputs.items()
        if array.dtype.kind == "f" and not np.isfinite(array).all()
    }
    return _dumped(columns | spelled, in_rows) if spelled else reply


def _dumped(columns: dict[str, Any], in_rows: bool) -> bytes:
    answer: Any = columns
    if len(columns) == 1:
        (answer,) = columns.values()
    elif in_rows:
        answer = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    reply = orjson.dumps({"predictions" if in_rows else "outputs": answer}, option=orjson.OPT_SERIALIZE_NUMPY)
    # orjson's buffer can be 16 times a long string's size, and would stay until the client has read it.
    return bytes(memoryview(reply))


def _json_value(name: str, array: NDArray[Any], tensor: Tensor) -> Any:
    if tensor.dtype not in _JSON_TYPES:
        raise RestError(f"Output '{name}' is {tensor.dtype}, which JSON cannot carry.")
    if tensor.dtype == "string":
        return _strings(array.tolist(), as_b64=name.endswith("_bytes"))
    return np.ascontiguousarray(array) if array.ndim else array[()]


def _strings(value: bytes | list[Any], as_b64: bool) -> Any:
    if isinstance(value, list):
        return [_strings(element, as_b64) for element in value]
    return {"b64": base64.b64encode(value).decode()} if as_b64 else value.decode(errors="replace")


def _spelled_out(value: Any) -> Any:
    """Write NaN and Infinity as the stock server's bare words, where orjson would write null."""
    if value.ndim:
        return [_spelled_out(element) for element in value]
    return value if math.isfinite(value) else orjson.Fragment(json.dumps(float(value)))
