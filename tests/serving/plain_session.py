"""Run as a script: answers sentences as TensorFlow Serving does, with none of the project's code.

The versions' folders are the arguments, and a JSON list of sentences comes on standard input.
"""

import json
import sys

import tensorflow as tf
import tensorflow_text


def answer(version, sentences):
    answers = {}
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        graph = tf.compat.v1.saved_model.load(session, ["serve"], version)
        for name in ("serving_default", "embed", "probabilities"):
            signature = graph.signature_def[name]
            fetches = {output: tensor.name for output, tensor in signature.outputs.items()}
            answers |= session.run(fetches, {signature.inputs["text"].name: sentences})
    return {name: array.tolist() for name, array in answers.items()}


if __name__ == "__main__":
    sentences = json.load(sys.stdin)
    answers = [answer(version, sentences) for version in sys.argv[1:]]
    assert not {"preprocessing", "serving", "trainer"} & sys.modules.keys()
    releases = [tf.__version__, tensorflow_text.__version__]
    json.dump({"releases": releases, "answers": answers}, sys.stdout, default=bytes.decode)
