"""Runs an encoder as TensorFlow Serving would."""

from pathlib import Path

import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

# TensorFlow Serving lacks Python, and ICU's tables for normalising.
UNSERVED_OPS = {"CaseFoldUTF8", "NormalizeUTF8", "EagerPyFunc", "PyFunc", "PyFuncStateless"}


def ops_of(export):
    [graph] = SavedModel.FromString(Path(export, "saved_model.pb").read_bytes()).meta_graphs
    return {op.name for op in graph.meta_info_def.stripped_op_list.op}


def unserved_ops(export):
    return UNSERVED_OPS & ops_of(export)


def served_vectors(encoder, folder, texts):
    function = tf.function(lambda text: {"vectors": encoder(text)}, autograph=False)
    signature = function.get_concrete_function(tf.TensorSpec([None], tf.string))
    root = tf.Module()
    root.weights = list(signature.variables)
    root.tables = list(encoder.lookup_tables)
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    tf.saved_model.save(root, str(folder), signature, options)
    with tf.compat.v1.Session(graph=tf.Graph()) as session:
        graph = tf.compat.v1.saved_model.load(session, ["serve"], str(folder))
        assert not unserved_ops(folder)
        served = graph.signature_def["serving_default"]
        return session.run(served.outputs["vectors"].name, {served.inputs["text"].name: texts})
