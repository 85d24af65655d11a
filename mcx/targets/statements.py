"""Make the CRFs' opinions agree with the statements that they lie in."""

from dataclasses import replace

import numpy as np

from mcx._types import Array
from mcx.statements.judgements import Judgements
from mcx.targets.confidence import group_maxima
from mcx.targets.marks import Marks

# For each of KINDS, how likely a statement of that kind makes each of POLARITIES. A wish is no praise.
POLARITY_OF_KIND = np.array(
    [[0.96, 0.02, 0.02], [0.30, 0.69, 0.01], [0.02, 0.02, 0.96], [1 / 3, 1 / 3, 1 / 3]]
)
STATEMENT_POWER = 1.5  # how much a statement counts beside the polarity model, which counts 1
FLOOR = 0.01  # on that model's probabilities, which are too sure away from its training domains


def revised_shares(shares: Array, places: Array, judgements: Judgements) -> Array:
    """Weigh the polarity model's `shares` for each opinion against the statement at its token in `places`."""
    if not len(judgements.spans):
        return shares
    kinds = judgements.kind_probabilities()[statement_at(places, judgements)]
    evidence = (kinds[:, :, None] * POLARITY_OF_KIND).sum(axis=1)
    weighed = (shares + FLOOR) * evidence**STATEMENT_POWER
    return weighed / weighed.sum(axis=1, keepdims=True)


def inside_statements(opinions: Marks, judgements: Judgements) -> tuple[Marks, Array]:
    """Trim each span to one statement. Also returns which opinions have something left of every span."""
    if not len(judgements.spans):
        return opinions, np.zeros(len(opinions), bool)
    targets, expressions = (_trimmed(spans, judgements) for spans in (opinions.targets, opinions.expressions))
    whole = [(spans[:, 0] < spans[:, 1]) | (spans[:, 1] < 0) for spans in (targets, expressions)]
    return replace(opinions, targets=targets, expressions=expressions), whole[0] & whole[1]


def outbid(opinions: Marks, scores: Array, judgements: Judgements) -> Array:
    """Which opinions reach into another statement, though their expression has a surer target in its own."""
    paired = (opinions.targets[:, 0] >= 0) & (opinions.expressions[:, 0] >= 0)
    target, expression = (
        statement_at(spans[:, 0], judgements) for spans in (opinions.targets, opinions.expressions)
    )
    at_home = scores * (paired & (target == expression))
    return paired & (target != expression) & (group_maxima(at_home, opinions.expressions[:, 0]) > scores)


def statement_spans(places: Array, judgements: Judgements) -> Array:
    """The span of the statement at each token, or of the last one before it."""
    return judgements.spans[statement_at(places, judgements)]


def statement_at(places: Array, judgements: Judgements) -> Array:
    return judgements.spans[1:, 0].searchsorted(places, side="right")


def _trimmed(spans: Array, judgements: Judgements) -> Array:
    """The part of each span that lies in its first token's statement or in its last one's, whichever is longer."""
    first, last = (
        spans.clip(*statement_spans(edge, judgements).T[:, :, None])
        for edge in (spans[:, 0], spans[:, 1] - 1)
    )
    return np.where(spans < 0, spans, np.where(np.diff(first) >= np.diff(last), first, last))
