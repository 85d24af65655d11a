"""The bundled classifier's last step: a logistic regression on its terms' score and on the text's statements.

Terms can adapt to a domain, and statements understand events and negation. Like a term, each statement adds its
own part to the logits, so a text's score can still be explained.
"""

from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np

from mcx._archive import State, bundled_arrays, require, stored_array
from mcx._parallel import balanced_ranges, map_blocks
from mcx._types import KINDS, Array, Span, owners_of
from mcx.sentiment.explanation import Contribution, towards
from mcx.sentiment.probability import log_shares
from mcx.statements.judgements import CLASSES, Judgements
from mcx.statements.model import StatementModel
from mcx.statements.splitting import spans_of
from mcx.text.tokens import Tokens

N_FEATURES = len(CLASSES) + len(KINDS)
FLOOR = 0.003  # keeps the logarithm of a probability from outweighing the other statements
BLOCK_TOKENS = 100_000


@dataclass(frozen=True)
class Blend:
    """Its classes are negative and positive, with neutral between them if there are three."""

    statements: StatementModel
    slopes: Array  # per class: of the terms' log-odds of positive
    weights: Array  # (N_FEATURES, n_classes)
    bias: Array  # for classes of equal share
    shares: Array  # the class balance that it expects

    @classmethod
    @cache
    def pretrained(cls, n_classes: int) -> Self:
        arrays = bundled_arrays("blend")
        slopes, weights, bias = (arrays[f"{name}{n_classes}"] for name in ("slopes", "weights", "bias"))
        return cls(StatementModel.pretrained(), slopes, weights, bias, np.full(n_classes, 1 / n_classes))

    def expecting(self, polar_shares: Array, prior: Array | None) -> Self:
        """Take `prior`, or else the terms' estimate. That has no neutral share, so it gets their geometric mean."""
        if prior is None and len(self.shares) == 3:
            prior = np.insert(polar_shares, 1, np.sqrt(polar_shares.prod()))
            prior /= prior.sum()
        return replace(self, shares=polar_shares if prior is None else prior)

    def logits(self, log_odds: Array, tokens: Tokens, known: Judgements | None, n_jobs: int | None) -> Array:
        """`log_odds` are the terms', for classes of equal share."""

        def sums_of(block: tuple[int, int]) -> Array:
            part = tokens.excerpts(spans_of(tokens.text_bounds[block[0] : block[1] + 1]))
            return text_features(self.statements.read(part))

        if known is None:
            features = np.concatenate(
                map_blocks(sums_of, balanced_ranges(tokens.text_bounds, BLOCK_TOKENS), n_jobs)
            )
        else:
            features = text_features(known)
        return log_odds[:, None] * self.slopes + self._weighed(features) + self.bias + log_shares(self.shares)

    def contributions(self, terms: list[Contribution], tokens: Tokens, column: int) -> list[Contribution]:
        """The `terms` of one text, whose weights are log-odds of positive, as this blend weighs them.

        A statement's own part is shared among the terms that start in it, by the size of their weights. One that
        has no such term is listed itself, under its kind in angle brackets.
        """
        judgements = self.statements.read(tokens)
        parts = towards(self._weighed(_statement_features(judgements)), column).tolist()
        own, starts = np.array([each.weight for each in terms]), np.array([each.span.start for each in terms])
        weights, bare = towards(self.slopes[None], column) * own, []
        for part, kind, span in zip(
            parts, judgements.kinds()[0], judgements.characters().tolist(), strict=True
        ):
            sizes = np.abs(own) * (span[0] <= starts) * (starts < span[1])
            if sizes.any():
                weights += part * sizes / sizes.sum()
            else:
                bare.append(Contribution(f"<{KINDS[kind]}>", Span(*span), part))
        return [
            each._replace(weight=weight) for each, weight in zip(terms, weights.tolist(), strict=True)
        ] + bare

    def _weighed(self, features: Array) -> Array:
        # Not a matrix product: BLAS may round a row differently with the size of its batch.
        return sum(
            (column[:, None] * row for column, row in zip(features.T, self.weights, strict=True)), np.zeros(1)
        )

    def to_state(self) -> State:
        return vars(self) | {"statements": self.statements.to_state()}

    @classmethod
    def from_state(cls, state: State, n_classes: int) -> Self:
        slopes, bias, shares = (
            stored_array(state, name, np.float64, (n_classes,)) for name in ("slopes", "bias", "shares")
        )
        weights = stored_array(state, "weights", np.float64, (N_FEATURES, n_classes))
        require(
            n_classes <= 3 and (shares >= 0).all() and np.isclose(shares.sum(), 1),
            "the blend's shares are odd",
        )
        return cls(StatementModel.from_state(state["statements"]), slopes, weights, bias, shares)


def text_features(judgements: Judgements) -> Array:
    """Texts by N_FEATURES: the sums of their statements' features."""
    owners, n_texts = owners_of(judgements.bounds()), judgements.tokens.n_texts
    return np.stack(
        [np.bincount(owners, each, n_texts) for each in _statement_features(judgements).T], axis=1
    )


def _statement_features(judgements: Judgements) -> Array:
    """Each class's probability and each kind's log-probability, less their mean.

    They are divided by the root of the text's number of statements, as terms are by the root of its length.
    """
    counts, logs = np.diff(judgements.bounds()), np.log(judgements.kind_probabilities() + FLOOR)
    features = np.hstack([judgements.probabilities, logs - logs.mean(axis=1, keepdims=True)])
    return features / np.sqrt(np.repeat(counts, counts))[:, None]
