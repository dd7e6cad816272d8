"""The bundled sample, the chat set and the starter vectors."""

from pathlib import Path

__all__ = ["SAMPLE_TEST", "SAMPLE_TRAIN", "STARTER_VECTORS"]

CHAT = Path(__file__).with_name("chat")
SAMPLE_TRAIN = Path(__file__).with_name("sample-train.csv")
SAMPLE_TEST = Path(__file__).with_name("sample-test.csv")
STARTER_VECTORS = Path(__file__).with_name("starter-vectors.vec.xz")
