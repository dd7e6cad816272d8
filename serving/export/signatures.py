"""What a SavedModel offers: strings in, labels out.

Every input and output has the batch as its first axis and a width that does not depend on the text, so a
server may merge callers' requests and cut the answers apart.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

import tensorflow as tf

from serving.export.decision import Decision

TOP_K = 5
_TEXT = tf.TensorSpec([None], tf.string, name="text")


class Classifier(Protocol):
    """What the export needs of a Keras model. It may also have a `decision`."""

    @property
    def labels(self) -> Sequence[str]: ...

    @property
    def lookup_tables(self) -> Sequence[Any]: ...

    def __call__(self, text: tf.Tensor) -> tf.Tensor:
        """Probabilities, of shape [batch, labels]."""

    def sentence_vectors(self, text: tf.Tensor) -> tf.Tensor: ...

    def _flatten_layers(self) -> Sequence[Any]: ...


def decision_of(model: Classifier) -> Decision:
    return getattr(model, "decision", Decision())


def best_of(probabilities: tf.Tensor, labels: int) -> tuple[tf.Tensor, tf.Tensor]:
    """The highest scores, and their columns."""
    return tf.math.top_k(probabilities, min(TOP_K, labels))


def trace_signatures(model: Classifier) -> dict[str, Any]:
    """Concrete functions by signature name."""
    names, decision = list(model.labels), decision_of(model)
    # Three signatures call this one function, so the model is traced and stored once for all.
    classify = tf.function(lambda text: model(text), input_signature=[_TEXT], autograph=False)

    def ranked(scores: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        top_scores, top_ids = best_of(scores, len(names))
        return tf.gather(tf.constant(names), top_ids), top_scores

    def serving_default(text: tf.Tensor) -> dict[str, tf.Tensor]:
        scores = classify(text)
        (top_emojis, top_scores), answers = ranked(scores), decision.answers(scores)
        # A server writes strings into its JSON as they are, so bad bytes would spoil the reply.
        sentence = tf.strings.unicode_transcode(text, "UTF-8", "UTF-8")
        return {
            "emoji": tf.where(answers, top_emojis[:, 0], ""),
            "emojified": tf.where(answers, tf.strings.join([sentence, top_emojis[:, 0]], " "), sentence),
            "top_emojis": top_emojis,
            "top_scores": top_scores,
        }

    def labels(text: tf.Tensor) -> dict[str, tf.Tensor]:
        scores = classify(text)
        top_labels, top_scores = ranked(scores)
        return {
            "label": decision.spell(scores, names),
            "score": top_scores[:, 0],
            "top_labels": top_labels,
            "top_scores": top_scores,
        }

    def embed(text: tf.Tensor) -> dict[str, tf.Tensor]:
        return {"embedding": model.sentence_vectors(text)}

    def probabilities(text: tf.Tensor) -> dict[str, tf.Tensor]:
        return {"probabilities": classify(text)}

    with without_cudnn(model):
        return {
            function.__name__: tf.function(function, autograph=False).get_concrete_function(_TEXT)
            for function in (serving_default, labels, embed, probabilities)
        }


@contextmanager
def without_cudnn(model: Classifier) -> Iterator[None]:
    """Where it sees a GPU, Keras traces an LSTM to an op that a CPU server cannot run."""
    recurrent = [(layer, layer.use_cudnn) for layer in model._flatten_layers() if hasattr(layer, "use_cudnn")]
    for layer, _ in recurrent:
        layer.use_cudnn = False
    try:
        yield
    finally:
        for layer, use_cudnn in recurrent:
            layer.use_cudnn = use_cudnn
