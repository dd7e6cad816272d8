"""Fitting a classifier: its data, the held-out rows, each head, and their calibration."""
