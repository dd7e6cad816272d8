"""Keras callbacks that the stages train with."""
