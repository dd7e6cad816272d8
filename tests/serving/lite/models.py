"""Classifiers with random weights, in the shapes that training gives."""

import numpy as np
import tensorflow as tf

from preprocessing.text.rules import Tokenizer
from serving.saved_model import text_tensor
from tests.serving.lite.texts import SENTENCES, WORDS
from trainer.classifier.layers.familiarity import Familiarity, familiar_keys
from trainer.classifier.layers.ngrams import NgramLogits, count_ngrams, hash_ngrams
from trainer.classifier.layers.word_lookup import spaced_tokens
from trainer.classifier.model import SentenceClassifier

DIM = 8
LABELS = ["❤️", "⚾", "😄", "😞", "🍴", "plain words"]
NGRAMS = 200


def random_classifier(heads, decision, name="hybrid", columns=None, cut_chinese=False):
    tokens = spaced_tokens(tf.constant(text_tensor(SENTENCES)), Tokenizer("standard"))
    model = SentenceClassifier(
        name=name,
        labels=LABELS,
        words=WORDS,
        dim=DIM,
        tokenizer=Tokenizer("standard"),
        max_length=16,
        cut_chinese=cut_chinese,
        heads=heads,
        columns=columns or len(LABELS),
        decision=decision,
        unfamiliar=Familiarity.of(np.unique(np.concatenate(list(familiar_keys([tokens[:3]]))))),
    )
    random = np.random.default_rng(0)
    for weight in model.weights:
        if weight.dtype == "float32" and weight.shape:
            weight.assign(random.normal(0, 0.4, weight.shape))
    for layer in model._flatten_layers():
        if isinstance(layer, NgramLogits):
            layer.set_ngrams(*count_ngrams([hash_ngrams(tokens, 2, 5)[1]], NGRAMS), 1000)
    return model
