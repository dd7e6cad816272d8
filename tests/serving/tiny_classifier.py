"""The smallest model that has what the export needs: a vocabulary, an embedding and an LSTM."""

import keras
import tensorflow as tf

from preprocessing.tokenizer import text_vectorization

WORDS = ["i", "love", "you", "pizza", "good", "game", "école", "面"]
LABELS = ["❤️", "⚾", "😄", "😞", "🍴", "plain words"]
SENTENCES = ["I love you", "pizza pizza!", "good game", "ÉCOLE 面条", "zzz"]


class TinyClassifier(keras.Model):
    def __init__(self, labels=LABELS, rows=16, dim=8):
        super().__init__()
        self.labels = labels
        self.vectorize = text_vectorization(WORDS, output_sequence_length=6)
        self.embedding = keras.layers.Embedding(rows, dim, embeddings_initializer="he_normal", mask_zero=True)
        self.lstm = keras.layers.LSTM(4)
        self.dropout = keras.layers.Dropout(0.5)
        self.head = keras.layers.Dense(len(labels), activation="softmax")
        self(tf.constant(["build"]))

    @property
    def lookup_tables(self):
        return [self.vectorize._lookup_layer.lookup_table]

    def sentence_vectors(self, text):
        return self.lstm(self.embedding(self.vectorize(text)))

    def call(self, text):
        return self.head(self.dropout(self.sentence_vectors(text)))
