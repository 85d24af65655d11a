"""Readers of public corpora and of annotation formats."""
