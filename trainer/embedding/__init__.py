"""The parts of the embedding stage: its corpus, model, checkpoint, workers and warm start."""
