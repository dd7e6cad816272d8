"""The classic Emojify network."""

import keras

from trainer.classifier.layers.stacked_lstm import StackedLstm
from trainer.models.classifier import Classifier

__all__ = ["ClassicClassifier"]


@keras.saving.register_keras_serializable("emojify")
class ClassicClassifier(Classifier):
    """Embedding, LSTM, Dropout, LSTM, Dropout, Dense, softmax."""

    def make_reader(self) -> keras.layers.Layer:
        return StackedLstm(self.lstm_units, self.dropout, name="reader")
