"""The classic Emojify network."""

import keras

from trainer.models.classifier import Classifier

__all__ = ["ClassicClassifier"]


@keras.saving.register_keras_serializable("emojify")
class ClassicClassifier(Classifier):
    """Embedding, LSTM, Dropout, LSTM, Dropout, Dense, softmax."""

    def make_reader(self) -> keras.layers.Layer:
        return keras.Sequential(
            [
                keras.layers.LSTM(self.lstm_units, return_sequences=True),
                keras.layers.Dropout(self.dropout),
                keras.layers.LSTM(self.lstm_units),
                keras.layers.Dropout(self.dropout),
            ],
            name="reader",
        )
