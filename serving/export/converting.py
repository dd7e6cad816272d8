"""A TensorFlow function as an ONNX graph, by tf2onnx, with the ops that it needs help with."""

import logging
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import onnx
import tensorflow as tf
from tf2onnx import optimizer, tf_loader, tfonnx, utils
from tf2onnx.convert import tensor_names_from_structed

OPSET = 17
_TO_THE_END = 10**9  # How tf2onnx ends an open slice.

# Both warn of their own workings, which a user can do nothing about.
logging.getLogger("tf2onnx").setLevel(logging.ERROR)
tf.get_logger().addFilter(lambda record: "serializing table_initializer" not in record.getMessage())

Tensors = dict[str, tf.Tensor]


def to_onnx(function: Callable[[Tensors], Tensors], inputs: Mapping[str, tf.TensorSpec]) -> onnx.ModelProto:
    """These are the steps of tf2onnx's `from_function`, which would go on past an op that does not convert.

    It would also copy every weight before each pass of its optimiser, which takes a minute for an encoder.
    """
    traced = tf.function(function, autograph=False).get_concrete_function(dict(inputs))
    feeds, fetches = (
        [tensor.name for tensor in tensors if tensor.dtype != tf.resource]
        for tensors in (traced.inputs, traced.outputs)
    )
    with tf.device("CPU"):
        frozen = tf_loader.from_function(traced, feeds, fetches)
        with tf.Graph().as_default() as graph:
            tf.import_graph_def(frozen, name="")
            converted = tfonnx.process_tf_graph(
                graph,
                opset=OPSET,
                custom_op_handlers={name: (handler, []) for name, handler in _HANDLERS.items()},
                custom_rewriter=[_keep_selections],
                input_names=feeds,
                output_names=fetches,
                tensors_to_rename=tensor_names_from_structed(traced, feeds, fetches),
            )
    converted.update_proto = partial(_update_all_but_weights, converted)
    _drop_whole_slices(converted)
    converted = optimizer.optimize_graph(converted, catch_errors=False)
    _fold_shapes_of_weights(converted)
    model = optimizer.optimize_graph(converted, catch_errors=False).make_model("", graph_name="emojify")
    del model.opset_import[1:]  # It also asks for ai.onnx.ml, which we do not use and a runtime may lack.
    return model


def _update_all_but_weights(graph: Any, storage: Any = None) -> None:
    """tf2onnx's own rewrites every weight after each of some 90 passes, and protobuf frees no old copy."""
    for node in graph.get_nodes():
        if not node.is_const():
            node.update_proto(storage)


def _keep_selections(graph: Any, nodes: list[Any]) -> list[Any]:
    """tf2onnx would spell each in six nodes, and the time for one sentence is mostly a count of nodes."""
    for node in nodes:
        # Not every ONNX Runtime selects among booleans.
        if node.type == "SelectV2" and graph.get_dtype(node.output[0]) != onnx.TensorProto.BOOL:
            node.type, node.skip_conversion = "Where", True
            node.attr.clear()
    return nodes


def _drop_whole_slices(graph: Any) -> None:
    """Each `x[:, tf.newaxis]` leaves one."""
    for node in graph.get_nodes():
        bounds = node.inputs[1:]
        if node.type == "Slice" and len(bounds) == 4 and all(each.is_const() for each in bounds):
            starts, ends, _, steps = (each.get_tensor_value(as_list=False) for each in bounds)
            if np.all((starts == 0) & (ends >= _TO_THE_END) & (steps == 1)):
                _replace(graph, node, node.input[0])


def _fold_shapes_of_weights(graph: Any) -> None:
    """The optimiser spells out an `Einsum`, and then keeps a second copy of its weights for their shape."""
    for node in graph.get_nodes():
        if node.type == "Shape" and node.inputs[0].is_const():
            _replace(graph, node, _constant(graph, node.inputs[0].get_tensor_value(as_list=False).shape))


def _segment_sum(graph: Any, node: Any, *_: Any) -> None:
    """Of a vector. tf2onnx's own sorts and pads the segments, in some forty nodes."""
    values, segments, count = node.input
    size = _add(
        graph, "Reshape", _add(graph, "Cast", count, to=onnx.TensorProto.INT64), _constant(graph, [1])
    )
    _replace(graph, node, _scattered(graph, values, segments, size))


def _sparse_product(graph: Any, node: Any, *_: Any) -> None:
    """ONNX has no sparse product, so the matrix is filled in. It has a column for each n-gram of a batch."""
    places, values, shape, dense = node.input
    rows, columns = (_add(graph, "Gather", places, _constant(graph, at), axis=1) for at in (0, 1))
    flat = _add(
        graph, "Add", _add(graph, "Mul", rows, _add(graph, "Gather", shape, _constant(graph, 1))), columns
    )
    filled = _scattered(graph, values, flat, _add(graph, "ReduceProd", shape))
    matrix = _add(graph, "Reshape", filled, shape, allowzero=1)  # Empty sentences use no column.
    _replace(graph, node, _add(graph, "MatMul", matrix, dense))


def _scattered(graph: Any, values: str, places: str, size: str) -> str:
    """A vector of `size` zeros, with each value added at its place."""
    return _add(
        graph, "ScatterElements", _add(graph, "ConstantOfShape", size), places, values, reduction="add"
    )


def _add(graph: Any, op: str, *inputs: str, **attributes: Any) -> str:
    return graph.make_node(op, list(inputs), attributes).output[0]


def _constant(graph: Any, value: Any) -> str:
    return graph.make_const(utils.make_name("constant"), np.array(value, np.int64)).output[0]


def _replace(graph: Any, node: Any, result: str) -> None:
    node.type = "Identity"
    node.attr.clear()
    graph.replace_inputs(node, [result])


_HANDLERS = {"UnsortedSegmentSum": _segment_sum, "SparseTensorDenseMatMul": _sparse_product}
