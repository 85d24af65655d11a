"""scikit-learn's input checks, for the estimators that take a documents-by-terms matrix."""

from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils.validation import check_non_negative, validate_data

from mcx._archive import State, require
from mcx._sparse import as_canonical_csr


def check_weights(estimator: Any, matrix: Any, *labels: Any, reset: bool, name: str = "X") -> Any:
    """Return `matrix` as canonical CSR with no negative weight, and with it the labels, if any are given."""
    if issparse(matrix):  # first, since scikit-learn's conversions trust a sparse matrix's indices
        matrix = as_canonical_csr(matrix, name)
    checked = validate_data(estimator, matrix, *labels, reset=reset, accept_sparse="csr", dtype=np.float64)
    weights = as_canonical_csr(checked[0] if labels else checked, name)
    check_non_negative(weights, type(estimator).__name__)
    return (weights, checked[1]) if labels else weights


def feature_state(estimator: Any) -> State:
    return {"feature_names": getattr(estimator, "feature_names_in_", None)}


def restore_features(estimator: Any, state: State, n_features: int) -> None:
    estimator.n_features_in_ = n_features
    if (names := state["feature_names"]) is not None:
        require(isinstance(names, np.ndarray) and names.shape == (n_features,), "the columns lack names")
        estimator.feature_names_in_ = names
