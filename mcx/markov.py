"""The Markov chain classifier of Domeniconi, Moro, Pagliarani and Pasolini (2015)."""

from collections.abc import Callable
from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy.sparse import block_array, csr_array, diags_array, eye_array, vstack
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from mcx._archive import Saveable, State, require, stored_array
from mcx._cooccurrence import cooccurrence
from mcx._sparse import as_canonical_csr
from mcx._types import Array, owners_of
from mcx._validation import check_weights, feature_state, restore_features

ROUTES = ("auto", "explicit", "matrix_free")
EXPLICIT_CELLS = 2_000_000


class MarkovChainClassifier(Saveable, ClassifierMixin, BaseEstimator):
    """Classify documents by walking from their terms to classes, which absorb.

    A term leads to the terms that it occurs with, in source and target documents, and to the classes of the
    source documents that hold it. A document starts as its term weights, and the class that has absorbed the
    most after `steps` steps wins.

    Parameters
    ----------
    steps : int
        The paper takes 1. A term that only the target has counts from the second step on.
    route : "auto", "explicit" or "matrix_free"
        Whether fitting builds the terms-by-terms matrix. The results agree to rounding, and "auto" builds it
        only if it is small.
    n_jobs : int
        Threads; -1 is all cores. The result does not depend on it.

    Attributes
    ----------
    classes_ : array
    absorption_ : array, terms by classes
        The chance that a walk from each term has reached each class after `steps` steps.
    route_ : str
        The route that was taken.

    Examples
    --------
    >>> source, target = [[1, 0, 0], [0, 1, 0]], [[1, 0, 1]]
    >>> chain = MarkovChainClassifier(steps=2).fit(source, ["good", "bad"], X_target=target)
    >>> chain.predict([[0, 0, 1]]).tolist()
    ['good']
    """

    _fitted_parts = ("_documents", "_class_links", "_shares")

    def __init__(self, steps: int = 1, *, route: str = "auto", n_jobs: int | None = -1) -> None:
        self.steps = steps
        self.route = route
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, X_target: Any = None) -> Self:
        """Build the chain from labelled and unlabelled documents.

        Parameters
        ----------
        X : sparse or dense matrix, documents by terms
            The labelled documents' term weights. They must not be negative.
        y : labels, one per document
        X_target : sparse or dense matrix, optional
            Unlabelled documents, over the same terms. They link terms to each other, but not to classes.

        Returns
        -------
        self
        """
        self._check_settings()
        source, y = check_weights(self, X, y, reset=True)
        check_classification_targets(y)
        documents = source
        if X_target is not None and np.shape(X_target)[0]:
            documents = vstack([source, check_weights(self, X_target, reset=False, name="X_target")], "csr")
        classes, codes, class_sizes = np.unique(y, return_inverse=True, return_counts=True)
        members = csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))

        # A document of one term links nothing.
        self._documents = documents[(documents > 0).sum(axis=1) > 1]
        self._class_links = (members @ source).T.toarray(order="C")
        self._shares = class_sizes / len(codes)
        self.route_ = self._choose_route()
        self.absorption_ = self._absorb()
        self.classes_ = classes
        return self

    def predict(self, X: Any) -> Array:
        """Return the class that absorbs most of each document.

        Parameters
        ----------
        X : sparse or dense matrix, documents by terms
            With the columns that `fit` saw.

        Returns
        -------
        array
            One of `classes_` for each document.
        """
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def predict_proba(self, X: Any) -> Array:
        """Return each class's part of the absorbed mass, or its part of the source if none is absorbed.

        Parameters
        ----------
        X : sparse or dense matrix, documents by terms
            With the columns that `fit` saw.

        Returns
        -------
        array, documents by classes
            In the order of `classes_`. Each row sums to 1.
        """
        check_is_fitted(self)
        mass = check_weights(self, X, reset=False) @ self.absorption_
        mass[~mass.any(axis=1)] = self._shares
        return mass / mass.sum(axis=1, keepdims=True)

    def transition_matrix(self) -> csr_array:
        """Build the chain's matrix: the terms, then the classes. A term with no links stays where it is.

        Returns
        -------
        csr_array, states by states
            The chance of a step from each row's state to each column's. Each row sums to 1.
        """
        check_is_fitted(self)
        term_links = cooccurrence(self._documents, n_jobs=self.n_jobs)
        totals = term_links.sum(axis=1) + self._class_links.sum(axis=1)
        scale = diags_array(1 / np.where(totals > 0, totals, 1))
        stays = diags_array((totals == 0).astype(np.float64))
        term_rows = [scale @ term_links + stays, scale @ csr_array(self._class_links)]
        return block_array([term_rows, [None, eye_array(len(self.classes_))]], format="csr").sorted_indices()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.classifier_tags.poor_score = True  # on points in a plane, which are nothing like documents
        return tags

    def _check_settings(self) -> None:
        if not isinstance(self.steps, Integral) or self.steps < 1:
            raise ValueError(f"steps must be a positive whole number, not {self.steps!r}")
        if self.route not in ROUTES:
            raise ValueError(f"route must be one of {ROUTES}, not {self.route!r}")

    def _choose_route(self) -> str:
        if self.route != "auto":
            return self.route
        pairs = np.sum(np.diff(self._documents.indptr).astype(np.float64) ** 2)
        return "explicit" if min(pairs, self.n_features_in_**2) <= EXPLICIT_CELLS else "matrix_free"

    def _absorb(self) -> Array:
        """With term links A and class links B, each row scaled by their total: C = B, then C = B + A C."""
        follow_links: Callable[[Array], Array] = self._follow_links
        if self.route_ == "explicit":
            follow_links = cooccurrence(self._documents, n_jobs=self.n_jobs).dot
        totals = follow_links(np.ones((self.n_features_in_, 1))) + self._class_links.sum(
            axis=1, keepdims=True
        )
        totals[totals == 0] = 1
        absorption = self._class_links / totals
        for _ in range(self.steps - 1):
            absorption = (self._class_links + follow_links(absorption)) / totals
        return absorption

    def _follow_links(self, values: Array) -> Array:
        """Multiply by ``W.T @ W`` less its diagonal, in time linear in the documents' size."""
        documents = self._documents
        owners = owners_of(documents.indptr)
        columns = []
        for column in values.T:
            # Taking each term out of its own document leaves an exact 0 where nothing else is there.
            others = (documents @ column)[owners] - documents.data * column[documents.indices]
            columns.append(np.bincount(documents.indices, documents.data * others, minlength=len(column)))
        return np.maximum(np.stack(columns, axis=1), 0.0)

    def _state(self) -> State:
        check_is_fitted(self)
        return {
            "params": self.get_params(),
            "route": self.route_,
            "classes": self.classes_,
            "shares": self._shares,
            "absorption": self.absorption_,
            "class_links": self._class_links,
            "data": self._documents.data,
            "indices": self._documents.indices.astype(np.int32),
            "indptr": self._documents.indptr.astype(np.int64),
            **feature_state(self),
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        model = cls(**state["params"])
        model._check_settings()
        model.route_, model.classes_ = state["route"], state["classes"]
        require(isinstance(model.classes_, np.ndarray) and model.classes_.ndim == 1, "no list of classes")
        model._shares = stored_array(state, "shares", np.float64, model.classes_.shape)
        model.absorption_ = stored_array(state, "absorption", np.float64, (None, len(model.classes_)))
        model._class_links = stored_array(state, "class_links", np.float64, model.absorption_.shape)
        require(model.absorption_.size and (model.absorption_ >= 0).all(), "a chance is negative")
        require((model._shares > 0).all(), "a class has no documents")
        n_terms = len(model.absorption_)
        data = stored_array(state, "data", np.float64, (None,))
        indices = stored_array(state, "indices", np.int32, data.shape, within=(0, n_terms))
        indptr = stored_array(state, "indptr", np.int64, (None,), within=(0, len(data) + 1))
        require((np.diff(indptr) >= 0).all(), "the documents are out of order")
        documents = csr_array((data, indices, indptr), shape=(len(indptr) - 1, n_terms))
        model._documents = as_canonical_csr(documents, "the documents")
        restore_features(model, state, n_terms)
        return model
