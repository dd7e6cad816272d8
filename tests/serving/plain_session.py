"""Run as a script: answers sentences as TensorFlow Serving does, with none of the project's code.

The version's folder is the argument, and a JSON list of sentences comes on standard input.
"""

import json
import sys

import tensorflow as tf
import tensorflow_text  # noqa: F401

if __name__ == "__main__":
    sentences = json.load(sys.stdin)
    answers = {}
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        graph = tf.compat.v1.saved_model.load(session, ["serve"], sys.argv[1])
        for name in ("serving_default", "embed", "probabilities"):
            signature = graph.signature_def[name]
            fetches = {output: tensor.name for output, tensor in signature.outputs.items()}
            answers |= session.run(fetches, {signature.inputs["text"].name: sentences})
    assert not {"preprocessing", "serving", "trainer"} & sys.modules.keys()
    outputs = {name: array.tolist() for name, array in answers.items()}
    json.dump({"tensorflow": tf.__version__, **outputs}, sys.stdout, default=bytes.decode)
