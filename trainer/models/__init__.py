"""The Keras models, one a file."""
