"""Pretrained transformers from Hugging Face, as Keras layers that turn strings into sentence vectors.

`source` finds a model's files, and `settings` and `vocabulary` read them, all without TensorFlow.
`sentence_encoder` joins a `tokenizer` and a `body` into the layer, and `pretrained` keeps its vectors.
"""
