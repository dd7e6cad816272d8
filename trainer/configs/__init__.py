"""Every setting and its default, once."""
