"""The classic Emojify network."""

import keras

from trainer.models.classifier import Classifier

__all__ = ["ClassicClassifier"]


@keras.saving.register_keras_serializable("emojify")
class ClassicClassifier(Classifier):
    """Embedding, LSTM, Dropout, LSTM, Dropout, Dense, softmax."""

    architecture = "classic"
