"""Readers of public corpora and of annotation formats."""

from mcx.datasets.columns import read_columns, read_crfsuite

__all__ = [
    "read_columns",
    "read_crfsuite",
]
