"""The exception that stands for a user's mistake."""


class ModelError(ValueError):
    """The file cannot be used, or was asked wrongly. The message names the cause and the remedy."""
