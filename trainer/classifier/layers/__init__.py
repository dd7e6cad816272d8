"""The Keras layers that the classifiers are made of."""
