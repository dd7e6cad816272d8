"""The Keras callbacks that an embedding model trains with."""
