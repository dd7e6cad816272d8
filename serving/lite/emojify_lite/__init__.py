"""Answers from a classifier that Emojify wrote as an ONNX file, with no TensorFlow."""

from emojify_lite.errors import ModelError
from emojify_lite.model import Model

__all__ = ["Model", "ModelError"]
