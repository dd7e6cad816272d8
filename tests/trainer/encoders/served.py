"""Runs an encoder as TensorFlow Serving would."""

import tensorflow as tf

from tests.serving.stock_server import unservable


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
        assert not unservable(folder)
        served = graph.signature_def["serving_default"]
        return session.run(served.outputs["vectors"].name, {served.inputs["text"].name: texts})
