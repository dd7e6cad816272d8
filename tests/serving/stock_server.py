"""What the stock TensorFlow Serving 2.20 can run."""

import re
from pathlib import Path

import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

SERVER_RELEASE = "2.20"
# The server links TensorFlow's own ops and some of tensorflow-text's. These are the ones known to be safe:
# NormalizeUTF8 and CaseFoldUTF8 are linked too, but its build seems to leave out their NFKC tables.
TEXT_OPS = {
    "FastWordpieceTokenizeWithOffsets",
    "RegexSplitWithOffsets",
    "SentencepieceOp",
    "SentencepieceTokenizeOp",
    "UnicodeScriptTokenizeWithOffsets",
    "WordpieceTokenizeWithOffsets",
}
# It has no Python, no GPU, and XLA switched off.
UNUSABLE = re.compile("PyFunc|Cudnn|Xla|TPU")


def graph_nodes(version):
    """Every node of the graph and of its functions, and those functions."""
    graph = SavedModel.FromString(Path(version, "saved_model.pb").read_bytes()).meta_graphs[0].graph_def
    functions = graph.library.function
    return [*graph.node, *(node for function in functions for node in function.node_def)], functions


def graph_ops(version):
    return {node.op for node in graph_nodes(version)[0]}


def unservable(version):
    """The ops that the server lacks, and the attributes that ask for XLA."""
    linked = {op for op in dir(tf.raw_ops) if not UNUSABLE.search(op)} | TEXT_OPS
    attributes = (pair for items in graph_nodes(version) for item in items for pair in item.attr.items())
    compiled = {name for name, value in attributes if name in ("_XlaCompile", "_XlaMustCompile") and value.b}
    return (graph_ops(version) - linked) | compiled
