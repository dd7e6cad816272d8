"""The rules by which text is cut into tokens."""
