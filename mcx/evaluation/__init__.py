"""Metrics, and the protocols that compare methods."""
