"""Fitting word vectors: the corpus, a recipe for each model, the workers and the warm start."""
