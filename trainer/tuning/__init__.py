"""Searching a stage's settings with keras-tuner."""
