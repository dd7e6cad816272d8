"""Writing a classifier as a SavedModel: its signatures, decision rule and warm-up."""
