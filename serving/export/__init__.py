"""Writing a classifier as a SavedModel: its signatures, card, warm-up and version number."""
