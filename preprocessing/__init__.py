"""Files and text in, tensors out."""
