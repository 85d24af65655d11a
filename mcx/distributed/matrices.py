"""A vocabulary and a co-occurrence matrix over all the partitions of Dask collections."""

from numbers import Integral
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from mcx import _cooccurrence
from mcx.distributed.partitions import computed, each, joint_terms, persisted, summed, tokenized
from mcx.text.tokens import Tokens
from mcx.text.vectorizer import Vectorizer
from mcx.text.vocabulary import Units


def fit_vectorizer(vectorizer: Vectorizer, *collections: Any, text_column: str | None = None) -> Vectorizer:
    """Return a copy of `vectorizer`, fitted as if on all the texts of the collections together.

    Parameters
    ----------
    vectorizer : Vectorizer
        Only its settings are used.
    *collections : dask DataFrames, Series or Bags
        Such as a source and a target. A Bag holds texts or dicts.
    text_column : str, optional
        By default it is found as ``mcx analyze`` finds it.

    Returns
    -------
    Vectorizer
        An ordinary one, on the client.
    """
    if not collections:
        raise TypeError("give at least one Dask collection of texts")
    settings = Vectorizer(**vectorizer.get_params())
    sizes = settings._prepare()
    tokens = [part for collection in collections for part in tokenized(collection, text_column)]
    vocabulary, n_texts = joint_terms(each(_units, tokens, settings), sizes, settings._min_texts)
    settings._adopt(vocabulary, n_texts)
    return settings


def cooccurrence(vectorizer: Vectorizer, *collections: Any, text_column: str | None = None) -> csr_array:
    """Return ``mcx.cooccurrence(vectorizer.transform(texts))`` for all the texts of the collections.

    The matrix must fit on one worker and on the client. If it may not, use `cooccurrence_blocks`.

    Parameters
    ----------
    vectorizer : Vectorizer
        A fitted one, such as `fit_vectorizer` returns.
    *collections, text_column
        As for `fit_vectorizer`.

    Returns
    -------
    csr_array, terms by terms
        Symmetric, with an empty diagonal, and already computed.
    """
    (upper,) = computed(summed(each(_upper_triangle, _counts(vectorizer, collections, text_column))))
    return upper + upper.T


def cooccurrence_blocks(
    vectorizer: Vectorizer, *collections: Any, rows: int = 10_000, text_column: str | None = None
) -> list[Any]:
    """Return the matrix of `cooccurrence` as consecutive blocks of rows, none of them computed yet.

    Parameters
    ----------
    vectorizer, *collections, text_column
        As for `cooccurrence`. The texts are counted once, and the workers keep the counts for the blocks.
    rows : int
        The terms in each block.

    Returns
    -------
    list of dask.delayed
        Each computes to a ``csr_array`` with a column for every term.
    """
    if not isinstance(rows, Integral) or rows < 1:
        raise ValueError(f"rows must be a positive whole number, not {rows!r}")
    counts = persisted(_counts(vectorizer, collections, text_column))
    terms = range(len(vectorizer._vocabulary))
    return [summed(each(_rows, counts, terms[first : first + rows])) for first in terms[::rows]]


def _counts(vectorizer: Vectorizer, collections: tuple[Any, ...], text_column: str | None) -> list[Any]:
    vectorizer._require_fitted()
    if not collections:
        raise TypeError("give at least one Dask collection of texts")
    tokens = [part for collection in collections for part in tokenized(collection, text_column)]
    return each(_count, tokens, vectorizer)


def _units(tokens: Tokens, vectorizer: Vectorizer) -> Units:
    return vectorizer._units(tokens)


def _count(tokens: Tokens, vectorizer: Vectorizer) -> csr_array:
    return vectorizer._vocabulary.count(vectorizer._units(tokens), n_jobs=1)


def _upper_triangle(counts: csr_array) -> csr_array:
    return _cooccurrence.cooccurrence(counts, upper=True, n_jobs=1)


def _rows(counts: csr_array, terms: range) -> csr_array:
    return _cooccurrence.cooccurrence_rows(counts, np.asarray(terms))
