"""Readers of public corpora and of annotation formats."""

from mcx.datasets.columns import read_columns, read_crfsuite
from mcx.datasets.opinions import read_opinions
from mcx.datasets.reviews import read_amazon_stars, read_blitzer, read_dynasent, read_lexicon, read_webis

__all__ = [
    "read_amazon_stars",
    "read_blitzer",
    "read_columns",
    "read_crfsuite",
    "read_dynasent",
    "read_lexicon",
    "read_opinions",
    "read_webis",
]
