"""Slow, plain twins of the kernels."""
