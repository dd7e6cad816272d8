"""The ways to apply an embedding model's update: fused kernels and tensor ops."""
