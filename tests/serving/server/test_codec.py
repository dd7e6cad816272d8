import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from serving.server.codec import decode_inputs, encode_reply, parse_request
from serving.server.errors import Code, RestError
from serving.server.tensor_specs import Signature, Tensor

TEXT = Signature("text", {"text": Tensor("string", (None,))}, {"text": Tensor("string", (None,))})
PAIR = Signature("pair", {"a": Tensor("int8", None), "b": Tensor("bool", None)}, {})


def one(dtype):
    return Signature("one", {"x": Tensor(dtype, None)}, {"x": Tensor(dtype, None)})


def decode(body, signature=TEXT):
    body = body if isinstance(body, bytes) else body.encode()
    return decode_inputs(parse_request(body), signature, max_rows=10)


@pytest.mark.parametrize(
    "body",
    [
        '{"instances": ["é", "tea"]}',
        r'{"instances": [{"text": "\u00e9"}, {"text": {"b64": "dGVh"}}]}',
        '{"instances": [{"b64": "w6k"}, "tea"], "signature_name": ""}',
        r'{"instances": ["é", {"b64": "dG\nVh\n"}]}',
        '\n {"inputs": ["é", "tea"], "trace": [1, {}]} and then anything',
        '{"inputs": {"text": ["é", "tea"], "spare": 1}}',
    ],
)
def test_every_form_gives_the_same_tensor(body):
    assert decode(body)["text"].tolist() == ["é".encode(), b"tea"]


def test_bytes_pass_unchanged():
    assert decode(b'{"inputs": ["\xff", "a\\u0000"]}')["text"].tolist() == [b"\xff", b"a\0"]


@pytest.mark.parametrize(
    ("body", "signature", "cause"),
    [
        ("", TEXT, "JSON Parse error"),
        ('{"inputs": ["a"', TEXT, "JSON Parse error"),
        ('["a"]', TEXT, "must be a JSON object"),
        ("{}", TEXT, "exactly one"),
        ('{"inputs": ["a"], "instances": ["a"]}', TEXT, "exactly one"),
        ('{"inputs": ["a"], "signature_name": null}', TEXT, "signature_name"),
        ('{"instances": []}', TEXT, "one row or more"),
        ('{"instances": "a"}', TEXT, "one row or more"),
        ('{"instances": ["a", 1]}', TEXT, "holds a whole number"),
        ('{"instances": [null]}', TEXT, "holds null"),
        ('{"instances": ["a", {"text": "b"}]}', TEXT, "the only object"),
        ('{"instances": [{"text": "a"}, "b"]}', TEXT, "Instance 1"),
        ('{"instances": [{"text": "a", "spare": 1}]}', TEXT, "Instance 0"),
        ('{"instances": [{"b64": "?!"}]}', TEXT, "not a valid string"),
        (r'{"instances": ["\ud83c"]}', TEXT, "not a valid string"),
        ('{"instances": [["a"], ["b"]]}', TEXT, "must have the shape"),
        ('{"inputs": "a"}', TEXT, "must have the shape"),
        ('{"inputs": {"words": ["a"]}}', TEXT, "lacks"),
        ('{"inputs": [[1], [2, 3]]}', one("int32"), "ragged"),
        ('{"inputs": [[1], 2]}', one("int32"), "ragged"),
        ('{"inputs": [1.0]}', one("int32"), "holds a fraction"),
        ('{"inputs": [true]}', one("float32"), "holds a boolean"),
        ('{"inputs": [1e39]}', one("float32"), "not a valid float32"),
        ('{"inputs": [-1]}', one("uint8"), "not a valid uint8"),
        ('{"inputs": {"a": 128, "b": true}}', PAIR, "not a valid int8"),
        ('{"inputs": [1]}', PAIR, "must be named"),
        pytest.param('{"inputs": ' + "[" * 33 + "]" * 33 + "}", one("int32"), "32 levels", id="deep"),
        pytest.param('{"inputs": ' + "[" * 10**6, TEXT, "32 levels", id="bottomless"),
        pytest.param('{"inputs": ' + "9" * 10**5 + "}", one("int64"), "JSON Parse error", id="long number"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(body, signature, cause):
    with pytest.raises(RestError, match=cause) as refusal:
        decode(body, signature)
    assert refusal.value.code is Code.INVALID_ARGUMENT


def test_a_type_that_json_cannot_carry_is_refused():
    with pytest.raises(RestError, match="float16") as refusal:
        decode('{"inputs": [1]}', one("float16"))
    assert refusal.value.code is Code.UNIMPLEMENTED
    with pytest.raises(RestError, match="float16"):
        encode_reply({"x": np.ones(1, np.float16)}, one("float16"), in_rows=False)


def test_floats_are_short_and_non_finite_ones_are_bare_words():
    values = np.array([0.1, 2, np.nan, -np.inf], np.float32)
    assert encode_reply({"x": values}, one("float32"), True) == b'{"predictions":[0.1,2.0,NaN,-Infinity]}'


def test_outputs_named_bytes_are_base64_and_scalars_need_the_columnar_form():
    signature = Signature("s", {}, {"png_bytes": Tensor("string", None), "total": Tensor("int64", ())})
    outputs = {"png_bytes": np.array([b"\xff"], object), "total": np.array(7)}
    reply = json.loads(encode_reply(outputs, signature, in_rows=False))
    assert reply == {"outputs": {"png_bytes": [{"b64": "/w=="}], "total": 7}}
    with pytest.raises(RestError, match="first dimension"):
        encode_reply(outputs, signature, in_rows=True)


@given(
    st.sampled_from(["float32", "float64", "int8", "int64", "uint64", "bool"]).flatmap(
        lambda dtype: arrays(dtype, array_shapes(min_dims=0, max_dims=3, max_side=3))
    )
)
def test_numbers_that_are_written_read_back_the_same(array):
    signature = one(array.dtype.name)
    body = encode_reply({"x": array}, signature, in_rows=False).replace(b"outputs", b"inputs")
    np.testing.assert_array_equal(decode(body, signature)["x"], array, strict=True)


@given(st.lists(st.text(), min_size=1, max_size=5))
def test_any_text_comes_back_the_same(texts):
    reply = encode_reply(decode(json.dumps({"instances": texts})), TEXT, in_rows=True)
    assert json.loads(reply) == {"predictions": texts}


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["x", "b64"]), inner),
    max_leaves=6,
)


@given(st.sampled_from(["instances", "inputs"]), JSON_VALUES, st.sampled_from(["string", "int32", "float32"]))
def test_any_json_gives_a_tensor_or_a_refusal(key, value, dtype):
    try:
        tensor = decode(json.dumps({key: value}), one(dtype))["x"]
    except RestError as refusal:
        assert refusal.code is Code.INVALID_ARGUMENT
    else:
        assert tensor.dtype.name == dtype.replace("string", "object")
