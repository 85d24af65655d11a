"""The rich extractor: find expressions, link each to its targets, judge each pair, and say how sure it is."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mcx._archive import State, require, stored_array
from mcx._types import Array
from mcx.crf.labeller import Labeller
from mcx.statements.judgements import Judgements
from mcx.targets import finder as crfs
from mcx.targets.candidates import list_candidates
from mcx.targets.confidence import (
    N_FEATURES,
    calibrate,
    confidence,
    describe,
    group_maxima,
    judge,
    uncalibrated,
)
from mcx.targets.context import TOKEN_COLUMNS, WINDOW_COLUMNS, Context
from mcx.targets.lists import listed_targets
from mcx.targets.marks import Marks
from mcx.targets.polarity import PolarityModel
from mcx.targets.spans import cut_to, distinct, mask_of, span_keys, without_overlaps
from mcx.targets.statements import inside_statements, revised_polarities, statement_spans

LIST_THRESHOLD = 0.25  # the confidence that an opinion needs, to be copied to the other items of its list
HELD_OUT_EVERY = 6
FEWEST_TO_CALIBRATE = 300  # opinions


@dataclass(frozen=True)
class RichModel:
    finder: Labeller
    linker: Labeller | None  # None if no expression was marked in training
    polarity: PolarityModel | None  # None if no polarity was
    lone_targets: bool  # whether training had targets with no expression, so that predictions may
    calibration: Array  # (2, N_FEATURES): from raw text, and with expressions given

    @classmethod
    def fit(cls, context: Context, marks: Marks, n_jobs: int | None) -> Self:
        targets, expressions = (cut_to(spans, context.bounds) for spans in (marks.targets, marks.expressions))
        marks = replace(marks, targets=targets, expressions=expressions)  # no span takes in its closing mark
        held_out = np.arange(context.tokens.n_texts) % HELD_OUT_EVERY == 0
        held_out &= len(marks) >= FEWEST_TO_CALIBRATE and context.tokens.n_texts >= 5 * HELD_OUT_EVERY
        # An opinion is stated if it has an expression, aimed if a target, and signed if a polarity too.
        stated, aimed = marks.expressions[:, 0] >= 0, marks.targets[:, 0] >= 0
        signed = (marks.polarities >= 0) & (stated | aimed)
        masked = context.with_nouns_hidden()
        stages = zip(
            crfs.fit_finder(masked, marks, held_out, n_jobs),
            crfs.fit_linker(context, marks, held_out, n_jobs) if stated.any() else (None, None),
            PolarityModel.fit(context, marks[signed], held_out, n_jobs) if signed.any() else (None, None),
            strict=True,
        )
        start = np.stack([uncalibrated()] * 2)
        trial, final = (cls(*parts, bool((aimed & ~stated).any()), start) for parts in stages)
        if not held_out.any():
            return final
        # Only texts whose expressions are all marked can say that a predicted one is wrong.
        complete = held_out.copy()
        complete[marks.texts[~stated]] = False
        calibration = []
        for given in (None, distinct(marks.expressions[complete[marks.texts]])):
            opinions, features, rows = trial._candidates(context, given)
            checked = np.where(rows < 0, (held_out & ~complete)[opinions.texts], complete[opinions.texts])
            calibration.append(calibrate(features[checked], judge(opinions[checked], marks)))
        return replace(final, calibration=np.stack(calibration))

    def extract(
        self,
        context: Context,
        threshold: float,
        given: Array | None = None,
        judgements: Judgements | None = None,
    ) -> tuple[Marks, Array, Array]:
        """Return the opinions, their confidences, and the row in `given` of each one's expression.

        With the `judgements` of the same tokens, opinions agree with their statements and spread along lists.
        """
        if given is not None and self.linker is None:
            raise ValueError("this extractor was trained with no expressions, so it cannot use given ones")
        if judgements is None or given is not None:
            return self._chosen(context, threshold, given, judgements)
        # Lists are read at one threshold, so that a higher one only removes opinions.
        opinions, scores, rows = self._chosen(context, min(threshold, LIST_THRESHOLD), None, judgements)
        opinions, sources = _within_statements(opinions, scores >= LIST_THRESHOLD, context, judgements)
        kept = scores[sources] >= threshold
        return opinions[kept], scores[sources[kept]], rows[sources[kept]]

    def _chosen(
        self, context: Context, threshold: float, given: Array | None, judgements: Judgements | None
    ) -> tuple[Marks, Array, Array]:
        opinions, features, rows = self._candidates(context, given, judgements)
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

    def _candidates(
        self, context: Context, given: Array | None, judgements: Judgements | None = None
    ) -> tuple[Marks, Array, Array]:
        """Return the plausible opinions, the inputs to their confidences, and their expressions' numbers."""
        candidates = list_candidates(self.finder, self.linker, context, given, self.lone_targets)
        targets, expressions, rows = candidates[:3]
        polarities, sureness = np.full(len(rows), -1), np.ones(len(rows))
        if self.polarity is not None and len(rows):
            shares = self.polarity.probabilities(context, targets, expressions)
            polarities, sureness = shares.argmax(axis=1), shares.max(axis=1)
            if judgements is not None:
                judging = np.where(expressions < 0, targets, expressions)
                polarities = revised_polarities(shares, (judging.sum(axis=1) - 1) // 2, judgements)
        places = np.maximum(targets[:, 0], expressions[:, 0])
        texts = np.searchsorted(context.tokens.text_bounds, places, side="right") - 1
        return Marks(texts, targets, expressions, polarities), describe(candidates, sureness), rows

    def to_state(self) -> State:
        return {
            "finder": self.finder.to_state(),
            "linker": self.linker and self.linker.to_state(),
            "polarity": self.polarity and self.polarity.to_state(),
            "lone_targets": self.lone_targets,
            "calibration": self.calibration,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        linker, polarity = state["linker"], state["polarity"]
        require(isinstance(state["lone_targets"], bool), "lone_targets is not true or false")
        return cls(
            Labeller.from_state(state["finder"], crfs.FINDER_LABELS, TOKEN_COLUMNS),
            None if linker is None else Labeller.from_state(linker, crfs.LINKER_LABELS, WINDOW_COLUMNS),
            None if polarity is None else PolarityModel.from_state(polarity),
            state["lone_targets"],
            stored_array(state, "calibration", np.float64, (2, N_FEATURES)),
        )


def _within_statements(
    opinions: Marks, sure: Array, context: Context, judgements: Judgements
) -> tuple[Marks, Array]:
    """Trim the opinions to their statements, and copy the sure ones along lists. Also returns each one's old row."""
    opinions, whole = inside_statements(opinions, judgements)
    leading = np.flatnonzero(whole & sure)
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
