"""The one exception that stands for a mistake in what the user gave."""

__all__ = ["UserError"]


class UserError(ValueError):
    """The message names the cause and the remedy. Commands print it and exit with 2."""
