"""The rich extractor: find expressions, link each to its targets, judge each pair, and say how sure it is."""

from dataclasses import MISSING, dataclass, fields, replace
from typing import Self

import numpy as np

from mcx._archive import State, require, stored_array
from mcx._types import POLARITIES, Array
from mcx.crf.labeller import Labeller
from mcx.statements.judgements import Judgements
from mcx.targets import finder as crfs
from mcx.targets import polarity, stance
from mcx.targets.bags import BagModel
from mcx.targets.candidates import SPAN_FLOOR, list_candidates
from mcx.targets.confidence import FIRST_FEATURES, N_FEATURES, confidence, describe, group_maxima
from mcx.targets.context import (
    RELATIVE_COLUMNS,
    RELATIVE_STATEMENT_COLUMNS,
    STATEMENT_COLUMNS,
    TOKEN_COLUMNS,
    Context,
)
from mcx.targets.lists import listed_targets
from mcx.targets.marks import NO_SPAN, Marks
from mcx.targets.spans import Likely, mask_of, span_keys, without_overlaps
from mcx.targets.statements import inside_statements, outbid, statement_spans

LIST_THRESHOLD = 0.25  # the confidence that an opinion needs, to be copied to the other items of its list
RAW_THRESHOLD, GIVEN_THRESHOLD = 0.25, 0.4


@dataclass(frozen=True)
class RichModel:
    """The fields with defaults are those that release 1.0's models lack."""

    finder: Labeller
    linker: Labeller | None  # None if no expression was marked in training
    polarity: BagModel | None  # None if no polarity was
    lone_targets: bool  # whether training had targets with no expression, so that predictions may
    calibration: Array  # (2, N_FEATURES): from raw text, and with expressions given
    lone_beside_given: bool = False  # whether they may, too, when expressions are given
    stance: BagModel | None = None
    mixing: Array | None = None  # the weights of the stance's second regression
    threshold: float = RAW_THRESHOLD  # the default on raw text
    sure_expression: float = (
        0.0  # the probability from which the linker takes some words for another expression
    )

    def extract(
        self, context: Context, threshold: float, given: Array | None = None
    ) -> tuple[Marks, Array, Array]:
        """Return the opinions, their confidences, and the row in `given` of each one's expression.

        Where the statements are known, opinions agree with them and spread along lists.
        """
        if given is not None and self.linker is None:
            raise ValueError("this extractor was trained with no expressions, so it cannot use given ones")
        if context.judgements is None or given is not None:
            return self._chosen(context, threshold, given)
        # Lists are read at one threshold, so that a higher one only removes opinions.
        opinions, scores, rows = self._chosen(context, min(threshold, LIST_THRESHOLD), None)
        opinions, sources = _within_statements(opinions, scores, context, context.judgements)
        kept = scores[sources] >= threshold
        return opinions[kept], scores[sources[kept]], rows[sources[kept]]

    def stances(self, context: Context, targets: Array) -> tuple[Array, Array]:
        """Return each target's probability of each polarity, and for each the expression that says so, or NO_SPAN."""
        inputs, expressions = self.evidence(context, targets)
        weights = stance.unmixed(self.stance is not None) if self.mixing is None else self.mixing
        return stance.mixed(inputs, weights), expressions

    def evidence(self, context: Context, targets: Array) -> tuple[Array, Array]:
        """The inputs of the stance's second regression, and the expressions of `stances`."""
        likely = crfs.find(self.finder, context, SPAN_FLOOR, None)
        found, features, _ = self.candidates(context, None, likely)
        scores, logits = confidence(features, self.calibration[0]), np.zeros((len(targets), len(POLARITIES)))
        if self.stance is not None:
            logits = self.stance.logits(*stance.describe_targets(context, targets))
        inputs, surest = stance.evidence(logits, targets, found, scores, likely.covered[:, crfs.TARGET])
        surest[np.append(scores, 0)[surest] < self.threshold] = -1
        return inputs, np.vstack([found.expressions, NO_SPAN])[surest]

    def _chosen(self, context: Context, threshold: float, given: Array | None) -> tuple[Marks, Array, Array]:
        opinions, features, rows = self.candidates(context, given)
        scores = confidence(features, self.calibration[int(given is not None)])
        aimed, linked = opinions.targets[:, 0] >= 0, rows >= 0
        leads = linked & (scores == group_maxima(scores, rows))
        # An expression has targets or has none. A given one always yields its best reading.
        keep = (aimed | leads) & (scores >= threshold)
        has_target = group_maxima(1.0 * (keep & aimed), rows) > 0
        if given is not None:
            keep |= leads & ~has_target
        keep &= aimed | ~has_target
        taken = mask_of(opinions.targets[keep & aimed & linked], len(context.tokens))
        keep &= linked | ~taken[opinions.targets[:, 0]]
        if given is None:
            keep[keep] = _consistent(opinions[keep], scores[keep])
        return opinions[keep], scores[keep], rows[keep]

    def candidates(
        self, context: Context, given: Array | None, likely: Likely | None = None
    ) -> tuple[Marks, Array, Array]:
        """Return the plausible opinions, the inputs to their confidences, and their expressions' numbers."""
        likely = likely or crfs.find(self.finder, context, SPAN_FLOOR, given)
        lone = self.lone_targets if given is None else self.lone_beside_given
        candidates = list_candidates(likely, self.linker, context, given, lone, self.sure_expression)
        targets, expressions, rows = candidates[:3]
        polarities, sureness = np.full(len(rows), -1), np.ones(len(rows))
        if self.polarity is not None and len(rows):
            shares = polarity.polarity_shares(self.polarity, context, targets, expressions)
            polarities, sureness = shares.argmax(axis=1), shares.max(axis=1)
        places = np.maximum(targets[:, 0], expressions[:, 0])
        texts = np.searchsorted(context.tokens.text_bounds, places, side="right") - 1
        return (
            Marks(texts, targets, expressions, polarities),
            describe(candidates, polarities, sureness, context.syntax.tags.among("NOUN")),
            rows,
        )

    def to_state(self) -> State:
        parts = {name: getattr(self, name) for name in ("finder", "linker", "polarity", "stance")}
        state = {field.name: getattr(self, field.name) for field in fields(self)}
        return state | {name: part and part.to_state() for name, part in parts.items()}

    @classmethod
    def from_state(cls, state: State, reads_statements: bool) -> Self:
        state = {field.name: field.default for field in fields(cls) if field.default is not MISSING} | state
        flags = state["lone_targets"], state["lone_beside_given"]
        require(all(isinstance(flag, bool) for flag in flags), "lone_targets is not true or false")
        shares = state["threshold"], state["sure_expression"]
        require(all(isinstance(share, float) and 0 <= share <= 1 for share in shares), "a threshold is odd")
        calibration = stored_array(state, "calibration", np.float64, (2, None))
        require(calibration.shape[1] in (FIRST_FEATURES, N_FEATURES), "the calibration has the wrong size")
        own = (*TOKEN_COLUMNS, *STATEMENT_COLUMNS * reads_statements)
        near = (*own, *RELATIVE_COLUMNS, *RELATIVE_STATEMENT_COLUMNS * reads_statements)
        n_scores = stance.N_SCORES + stance.N_STATEMENT_SCORES * reads_statements
        shape = stance.N_EVIDENCE, len(POLARITIES)
        return cls(
            Labeller.from_state(state["finder"], crfs.FINDER_LABELS, own),
            None
            if state["linker"] is None
            else Labeller.from_state(state["linker"], crfs.LINKER_LABELS, near),
            None
            if state["polarity"] is None
            else BagModel.from_state(state["polarity"], polarity.N_SCORES, (*own, *polarity.ROLES)),
            state["lone_targets"],
            calibration,
            state["lone_beside_given"],
            None
            if state["stance"] is None
            else BagModel.from_state(state["stance"], n_scores, (*near, *stance.ROLES)),
            None if state["mixing"] is None else stored_array(state, "mixing", np.float64, shape),
            *shares,
        )


def _within_statements(
    opinions: Marks, scores: Array, context: Context, judgements: Judgements
) -> tuple[Marks, Array]:
    """Trim the opinions to their statements, and copy the sure ones along lists. Also returns each one's old row."""
    opinions, whole = inside_statements(opinions, judgements)
    whole &= ~outbid(opinions, scores, judgements)
    leading = np.flatnonzero(whole & (scores >= LIST_THRESHOLD))
    leading = leading[np.argsort(-scores[leading], kind="stable")]
    copied, targets = listed_targets(
        opinions[leading], statement_spans(opinions.targets[leading, 0], judgements), context.syntax
    )
    listed = np.append(mask_of(targets, len(context.tokens)), False)  # the last entry serves absent targets
    kept = np.flatnonzero(whole & ~listed[np.maximum(opinions.targets[:, 1] - 1, -1)])
    rows = np.append(kept, leading[copied])
    return replace(opinions[rows], targets=np.concatenate([opinions.targets[kept], targets])), rows


def _consistent(opinions: Marks, scores: Array) -> Array:
    """Say which opinions have no span that overlaps a different span of a surer opinion."""
    spans = np.concatenate([opinions.targets, opinions.expressions])
    is_expression = np.repeat([0, 1], len(scores))  # the same words in the other role are a different span
    keys = 2 * span_keys(spans, spans.max(initial=0) + 1) + is_expression
    _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    sureness = group_maxima(np.tile(scores, 2), which)[first]
    stands = np.zeros(len(first), dtype=bool)
    stands[without_overlaps(spans[first], sureness)] = True  # NO_SPAN holds no token, so it always stands
    return stands[which[: len(scores)]] & stands[which[len(scores) :]]
