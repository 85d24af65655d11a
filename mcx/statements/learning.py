"""Learn from statements whose kind a user has corrected.

The network stays as it is. A linear term is added to its scores, fitted by logistic regression. Its penalty is the
mean square of the term over ordinary statements, so it is cheap to change what is peculiar to the user's domain and
dear to change what all domains share.
"""

from dataclasses import replace

import numpy as np

from mcx._softmax import softmax
from mcx._types import KINDS, Array
from mcx.statements.corrections import Corrections, features
from mcx.statements.judgements import fingerprints
from mcx.statements.model import StatementModel
from mcx.text.tokens import tokenize

DRIFT_PENALTY = 300.0
NETWORK_RIDGE, WORDS_RIDGE = 100.0, 0.1
FLOOR = 1e-4  # of the network's probabilities, so that no correction has to undo a certainty


def corrected_model(model: StatementModel, texts: list[str], kinds: Array) -> StatementModel:
    """Fit the model's earlier corrections and these, each an index into KINDS. A statement's last one counts."""
    if earlier := model.corrections:
        texts, kinds = [*earlier.texts, *texts], np.append(earlier.kinds, kinds)
    plain = replace(model, corrections=None)
    judged = plain.read_whole(tokenize(texts))
    prints, from_end = np.unique(fingerprints(judged.tokens, judged.spans)[::-1], return_index=True)
    rows = len(texts) - 1 - from_end
    inputs = features(plain.pieces, plain.judge, judged.tokens, judged.spans[rows]).astype(np.float64)

    ridge = np.full(inputs.shape[1], NETWORK_RIDGE)
    ridge[-plain.pieces.vectors.shape[1] - 1 :] = WORDS_RIDGE
    penalty = DRIFT_PENALTY * plain.moments.astype(np.float64) + np.diag(ridge)
    weights = _fitted(inputs, np.log(judged.kind_probabilities()[rows] + FLOOR), kinds[rows], penalty)
    kept = [texts[row] for row in rows]
    return replace(model, corrections=Corrections(kept, kinds[rows].astype(np.int8), prints, weights))


def _fitted(inputs: Array, offsets: Array, kinds: Array, penalty: Array) -> Array:
    """Minimise the log loss of ``offsets + inputs @ w.T``, plus ``w @ penalty @ w / 2`` for each kind's row w."""
    from scipy.optimize import minimize  # slow to import

    # In these coordinates the penalty is a plain sum of squares, and L-BFGS needs few steps.
    whitening = np.linalg.inv(np.linalg.cholesky(penalty))
    whitened, wanted = inputs @ whitening.T, np.eye(len(KINDS))[kinds]

    def loss(flat: Array) -> tuple[float, Array]:
        shares = softmax(offsets + whitened @ flat.reshape(len(KINDS), -1).T)
        value = flat @ flat / 2 - np.log((shares * wanted).sum(axis=1)).sum()
        return value, flat + ((shares - wanted).T @ whitened).ravel()

    found = minimize(loss, np.zeros(len(KINDS) * inputs.shape[1]), jac=True, method="L-BFGS-B").x
    return (found.reshape(len(KINDS), -1) @ whitening).astype(np.float32)
