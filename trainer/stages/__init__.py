"""Each stage is a function from a config to a result."""
