"""What the stock TensorFlow Serving 2.20 can run."""

from pathlib import Path

from tensorflow.core.protobuf.saved_model_pb2 import SavedModel


def graph_nodes(version):
    """Every node of the graph and of its functions, and those functions."""
    graph = SavedModel.FromString(Path(version, "saved_model.pb").read_bytes()).meta_graphs[0].graph_def
    functions = graph.library.function
    return [*graph.node, *(node for function in functions for node in function.node_def)], functions


def graph_ops(version):
    return {node.op for node in graph_nodes(version)[0]}
