"""The recipe of the starter vectors. trainer/data/README.md says how to run it."""
