"""What `benchmarks.serving` drives: the baseline server, server processes and the load."""
