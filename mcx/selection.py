"""The four ways in which Domeniconi et al. (2015) choose the terms of their Markov chain."""

import os
from collections.abc import Iterable
from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, issparse
from scipy.special import xlogy
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from mcx._archive import Saveable, State, require, stored_array
from mcx._types import Array, StrPath
from mcx._validation import check_weights, feature_state, restore_features
from mcx.datasets.reviews import read_lexicon
from mcx.text.stems import stem_function
from mcx.text.tokens import check_texts

SUPERVISED = ("chi2", "information_gain")
METHODS = (*SUPERVISED, "document_frequency", "lexicon")


class TermSelector(Saveable, TransformerMixin, BaseEstimator):
    """Keep some columns of a documents-by-terms matrix.

    Parameters
    ----------
    method : "chi2", "information_gain", "document_frequency" or "lexicon"
        The first two score each term's presence against the labels, keep the best `k`, and multiply each kept
        column by its score. The other two need no labels and leave the weights as they are.
    k : int
        How many terms to keep, at most. "lexicon" keeps all that it lists.
    min_df : int, optional
        For "document_frequency": keep the terms of at least this many documents, and not the commonest `k`.
    lexicon : path or words, optional
        For "lexicon": a file of words, a folder of Hu and Liu's two files, or the words themselves. By
        default it is ``opinion_lexicon`` of NLTK's data.
    terms : list of str, optional
        For "lexicon": the term of each column. By default they are the column names of a DataFrame.
    stemmer : str or None
        For "lexicon": the stemmer that made `terms`, as `Vectorizer` names it.

    Attributes
    ----------
    scores_ : array
        Each term's score: its statistic, its document frequency, or 1 if the lexicon has it.
    selected_ : array
        The kept columns, ascending.

    Examples
    --------
    >>> weights = [[1, 1, 0], [1, 2, 0], [0, 1, 1], [0, 1, 0]]
    >>> TermSelector(k=1).fit_transform(weights, ["good", "good", "bad", "bad"]).ravel()
    array([4., 4., 0., 0.])
    """

    _fitted_parts = ("_factors",)

    def __init__(
        self,
        method: str = "chi2",
        k: int = 250,
        *,
        min_df: int | None = None,
        lexicon: StrPath | Iterable[str] | None = None,
        terms: Iterable[str] | None = None,
        stemmer: str | None = "porter",
    ) -> None:
        self.method = method
        self.k = k
        self.min_df = min_df
        self.lexicon = lexicon
        self.terms = terms
        self.stemmer = stemmer

    def fit(self, X: Any, y: Any = None) -> Self:
        """Score the terms of `X`. Give the source's documents only, as no target label may be used.

        Parameters
        ----------
        X : sparse or dense matrix, documents by terms
            Term weights. They must not be negative.
        y : labels, one per document, optional
            Needed by "chi2" and "information_gain", and ignored by the other methods.

        Returns
        -------
        self
        """
        self._check_settings()
        if self.method in SUPERVISED:
            weights, y = check_weights(self, X, y, reset=True)
            check_classification_targets(y)
            scores = _association(weights, y, self.method)
        else:
            weights = check_weights(self, X, reset=True)
            scores = self._listed() if self.method == "lexicon" else (weights > 0).sum(axis=0)

        if self.method == "lexicon":
            selected = np.flatnonzero(scores)
        elif self.method == "document_frequency" and self.min_df is not None:
            selected = np.flatnonzero(scores >= self.min_df)
        else:
            selected = np.sort(np.argsort(-scores, kind="stable")[: self.k])
        if not len(selected):
            raise ValueError(f"method={self.method!r} keeps none of the {len(scores):,} terms")
        self.scores_, self.selected_ = scores.astype(np.float64), selected.astype(np.int64)
        self._factors = self.scores_[selected] if self.method in SUPERVISED else np.ones(len(selected))
        return self

    def transform(self, X: Any) -> Any:
        """Return the kept columns, weighted.

        Parameters
        ----------
        X : sparse or dense matrix, documents by terms
            With the columns that `fit` saw.

        Returns
        -------
        csr_array or array, documents by kept terms
            Sparse if `X` is.
        """
        check_is_fitted(self)
        kept = check_weights(self, X, reset=False)[:, self.selected_]
        kept.data *= self._factors[kept.indices]
        return kept if issparse(X) else kept.toarray()

    def get_support(self, indices: bool = False) -> Array:
        """Return a mask of the kept columns, or their numbers.

        Parameters
        ----------
        indices : bool, default False
            Return the numbers, and not the mask.

        Returns
        -------
        array
            A bool for each column of the input, or the kept columns' numbers, ascending.
        """
        check_is_fitted(self)
        return self.selected_.copy() if indices else np.isin(np.arange(self.n_features_in_), self.selected_)

    def get_feature_names_out(self, input_features: Iterable[str] | None = None) -> Array:
        """Return the names of the kept columns.

        Parameters
        ----------
        input_features : list of str, optional
            The name of each column of the input. By default they are `terms`, or the column names of the
            DataFrame that `fit` saw, or else "x0", "x1" and so on.

        Returns
        -------
        array of str
            In the order of the columns of `transform`.
        """
        check_is_fitted(self)
        names = self._names(input_features)
        if names is None:
            names = [f"x{column}" for column in range(self.n_features_in_)]
        return np.array(names, dtype=object)[self.selected_]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.target_tags.required = self.method in SUPERVISED
        return tags

    def _check_settings(self) -> None:
        if self.method not in METHODS:
            raise ValueError(f"method must be one of {METHODS}, not {self.method!r}")
        for name, value in (("k", self.k), ("min_df", 1 if self.min_df is None else self.min_df)):
            if not isinstance(value, Integral) or value < 1:
                raise ValueError(f"{name} must be a positive whole number, not {value!r}")

    def _names(self, given: Iterable[str] | None = None) -> list[str] | None:
        for names in (given, self.terms, getattr(self, "feature_names_in_", None)):
            if names is not None:
                listed = check_texts(names, "terms")
                if len(listed) != self.n_features_in_:
                    raise ValueError(f"there are {len(listed):,} terms for {self.n_features_in_:,} columns")
                return listed
        return None

    def _listed(self) -> Array:
        terms = self._names()
        if terms is None:
            raise ValueError("method='lexicon' needs terms=, such as vectorizer.get_feature_names_out()")
        words = [word.lower() for word in _lexicon_words(self.lexicon)]
        stems = set(words if self.stemmer is None else stem_function(self.stemmer)(words))
        return np.array([term in stems for term in terms])

    def _state(self) -> State:
        check_is_fitted(self)
        params = self.get_params()
        if isinstance(self.lexicon, os.PathLike):
            params["lexicon"] = os.fspath(self.lexicon)
        elif not isinstance(self.lexicon, str | None):
            params["lexicon"] = sorted(self.lexicon)
        params["terms"] = None if self.terms is None else list(self.terms)
        fitted = {"scores": self.scores_, "selected": self.selected_, "factors": self._factors}
        return {"params": params, **fitted, **feature_state(self)}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        model = cls(**state["params"])
        model._check_settings()
        model.scores_ = stored_array(state, "scores", np.float64, (None,))
        model.selected_ = stored_array(state, "selected", np.int64, (None,), within=(0, len(model.scores_)))
        model._factors = stored_array(state, "factors", np.float64, model.selected_.shape)
        require(
            (np.diff(model.selected_) > 0).all() and (model._factors >= 0).all(), "a term is wrongly kept"
        )
        restore_features(model, state, len(model.scores_))
        return model


def _association(weights: csr_array, labels: Array, method: str) -> Array:
    """Score the table of each term's presence and absence against the classes."""
    codes = np.unique(labels, return_inverse=True)[1]
    members = csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))
    class_sizes = members.sum(axis=1)[:, None]
    present = (members @ (weights > 0)).toarray()
    observed = np.stack([present, class_sizes - present])
    expected = observed.sum(axis=1, keepdims=True) * class_sizes / len(codes)
    expected[expected == 0] = np.inf  # a term in all documents, or in none, says nothing
    if method == "chi2":
        cells = np.where(np.isinf(expected), 0, observed - expected) ** 2 / expected
    else:
        cells = xlogy(observed, observed / expected) / (len(codes) * np.log(2))
    return np.maximum(cells.sum(axis=(0, 1)), 0)


def _lexicon_words(lexicon: StrPath | Iterable[str] | None) -> list[str]:
    if isinstance(lexicon, str | os.PathLike):
        return read_lexicon(lexicon)
    if lexicon is not None:
        return check_texts(lexicon, "lexicon")
    from nltk.corpus import opinion_lexicon  # slow to import, so only when needed

    try:
        return list(opinion_lexicon.words())
    except LookupError:
        raise ValueError(
            "NLTK's opinion lexicon is not installed; run nltk.download('opinion_lexicon'), "
            "or give lexicon= a path or a list of words"
        ) from None
