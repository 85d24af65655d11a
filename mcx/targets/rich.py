"""The rich extractor: find expressions, link each to its targets, judge each pair, and say how sure it is."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from mcx._archive import State, require, stored_array
from mcx._types import Array
from mcx.crf.labeller import Labeller
from mcx.targets import finder as crfs
from mcx.targets.confidence import calibrate, confidence, judge, logit, uncalibrated
from mcx.targets.context import TOKEN_COLUMNS, WINDOW_COLUMNS, Context
from mcx.targets.marks import Marks
from mcx.targets.polarity import PolarityModel
from mcx.targets.spans import Likely, distinct, mask_of, tokens_in, without_overlaps

SPAN_FLOOR = 0.03
EXPRESSION_FLOOR = 0.15  # of an expression's being there at all, whatever its exact ends
CANDIDATE_FLOOR = 0.04
N_FEATURES = 17
HELD_OUT_EVERY = 6
FEWEST_TO_CALIBRATE = 300  # opinions


class Candidates(NamedTuple):
    opinions: Marks
    features: Array
    rows: Array  # which expression each one belongs to; -1 for a target alone


@dataclass(frozen=True)
class RichModel:
    finder: Labeller
    linker: Labeller | None  # None if no expression was marked in training
    polarity: PolarityModel | None  # None if no polarity was
    lone_targets: bool  # whether training had targets with no expression, so that predictions may
    calibration: Array  # (2, N_FEATURES): from raw text, and with expressions given

    @classmethod
    def fit(cls, context: Context, marks: Marks, n_jobs: int | None) -> Self:
        held_out = np.arange(context.tokens.n_texts) % HELD_OUT_EVERY == 0
        held_out &= len(marks) >= FEWEST_TO_CALIBRATE
        stated, aimed = marks.expressions[:, 0] >= 0, marks.targets[:, 0] >= 0
        signed = (marks.polarities >= 0) & (stated | aimed)
        veiled = context.with_nouns_hidden()
        stages = zip(
            crfs.fit_finder(veiled, marks, held_out, n_jobs),
            crfs.fit_linker(context, marks, held_out, n_jobs) if stated.any() else (None, None),
            PolarityModel.fit(context, marks[signed], held_out, n_jobs) if signed.any() else (None, None),
            strict=True,
        )
        start = np.stack([uncalibrated(N_FEATURES)] * 2)
        trial, final = (cls(*parts, bool((aimed & ~stated).any()), start) for parts in stages)
        if not held_out.any():
            return final
        # Only texts whose expressions are all marked can say that a predicted one is wrong.
        complete = held_out.copy()
        complete[marks.texts[~stated]] = False
        calibration = []
        for given in (None, distinct(marks.expressions[complete[marks.texts]])):
            found = trial._candidates(context, given)
            checked = np.where(
                found.rows < 0, (held_out & ~complete)[found.opinions.texts], complete[found.opinions.texts]
            )
            calibration.append(calibrate(found.features[checked], judge(found.opinions[checked], marks)))
        return replace(final, calibration=np.stack(calibration))

    def extract(
        self, context: Context, threshold: float, given: Array | None = None
    ) -> tuple[Marks, Array, Array]:
        """Return the opinions, their confidences, and the row in `given` of each one's expression."""
        opinions, features, rows = self._candidates(context, given)
        scores = confidence(features, self.calibration[int(given is not None)])
        aimed, linked = opinions.targets[:, 0] >= 0, rows >= 0
        leads = linked & (scores == _group_maxima(scores, rows))
        # An expression has targets or has none. A given one always yields its best reading.
        keep = (aimed | leads) & (scores >= threshold)
        has_target = _group_maxima(1.0 * (keep & aimed), rows) > 0
        if given is not None:
            keep |= leads & ~has_target
        keep &= aimed | ~has_target
        taken = mask_of(opinions.targets[keep & aimed & linked], len(context.tokens))
        keep &= linked | ~taken[opinions.targets[:, 1] - 1]
        return opinions[keep], scores[keep], rows[keep]

    def _candidates(self, context: Context, given: Array | None) -> Candidates:
        """List the plausible opinions, with the evidence for each."""
        likely = crfs.find(self.finder, context, SPAN_FLOOR, given)
        expressions, exact = _best_expressions(likely) if given is None else (given, np.ones(len(given)))
        present, aiming = _presence(likely, expressions)
        if given is None:
            kept = present >= EXPRESSION_FLOOR
            expressions, exact, present, aiming = expressions[kept], exact[kept], present[kept], aiming[kept]
        else:
            present = exact
        rows, targets, linked = np.zeros(0, dtype=np.int64), expressions[:0], np.zeros(0)
        if self.linker is not None:
            rows, targets, linked = crfs.link(self.linker, context, expressions, SPAN_FLOOR)
        found = _target_probabilities(likely, targets)
        # Of an expression's overlapping targets only the likeliest stays. Each expression gets its own stretch.
        kept = (targets[:, 0] < 0) & ((present[rows] * linked >= CANDIDATE_FLOOR) | (given is not None))
        aimed = np.flatnonzero((targets[:, 0] >= 0) & (present[rows] * linked >= CANDIDATE_FLOOR))
        apart = _set_apart(targets[aimed], rows[aimed], expressions)
        kept[aimed[without_overlaps(apart, linked[aimed] + found[aimed])]] = True
        rows, targets, linked, found = rows[kept], targets[kept], linked[kept], found[kept]
        evidence = np.stack([present[rows], exact[rows], aiming[rows], linked, found], axis=1)
        expressions = expressions[rows]

        if given is None and self.lone_targets:
            lone = np.flatnonzero(likely.kinds == crfs.TARGET)
            lone = lone[without_overlaps(likely.spans[lone], likely.probabilities[lone])]
            evidence = np.vstack([evidence, np.ones((len(lone), 5))])
            evidence[len(rows) :, 3:] = likely.probabilities[lone, None]
            rows, targets = np.append(rows, np.full(len(lone), -1)), np.vstack([targets, likely.spans[lone]])
            expressions = np.vstack([expressions, np.full((len(lone), 2), -1)])

        polarities, sureness = np.full(len(rows), -1), np.ones(len(rows))
        if self.polarity is not None and len(rows):
            shares = self.polarity.probabilities(context, targets, expressions)
            polarities, sureness = shares.argmax(axis=1), shares.max(axis=1)
        places = np.maximum(targets[:, 0], expressions[:, 0])
        texts = np.searchsorted(context.tokens.text_bounds, places, side="right") - 1
        opinions = Marks(texts, targets, expressions, polarities)
        return Candidates(opinions, _features(opinions, rows, evidence, sureness), rows)

    def _state(self) -> State:
        return {
            "finder": self.finder._state(),
            "linker": self.linker and self.linker._state(),
            "polarity": self.polarity and self.polarity._state(),
            "lone_targets": self.lone_targets,
            "calibration": self.calibration,
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        linker, polarity = state["linker"], state["polarity"]
        require(isinstance(state["lone_targets"], bool), "lone_targets is not true or false")
        return cls(
            Labeller._from_state(state["finder"], crfs.FINDER_LABELS, TOKEN_COLUMNS),
            None if linker is None else Labeller._from_state(linker, crfs.LINKER_LABELS, WINDOW_COLUMNS),
            None if polarity is None else PolarityModel._from_state(polarity),
            state["lone_targets"],
            stored_array(state, "calibration", np.float64, (2, N_FEATURES)),
        )


def _best_expressions(likely: Likely) -> tuple[Array, Array]:
    """Choose expressions that do not overlap. Returns them with their probabilities."""
    of_expression = likely.kinds != crfs.TARGET
    size = len(likely.covered) + 1
    keys, which = np.unique(likely.spans[of_expression] @ [size, 1], return_inverse=True)
    spans, exact = (
        np.stack(np.divmod(keys, size), axis=1),
        np.bincount(which, likely.probabilities[of_expression]),
    )
    chosen = without_overlaps(spans, exact)
    return spans[chosen], exact[chosen]


def _presence(likely: Likely, expressions: Array) -> tuple[Array, Array]:
    """The probability that there is some expression in each one's place, and then that it has a target."""
    places, bounds = tokens_in(expressions)
    aimed, bare = likely.covered[places, crfs.EXPRESSION :].T
    sums = [np.add.reduceat(each, bounds[:-1]) for each in (aimed, aimed + bare + 1e-9)]
    return np.maximum.reduceat(aimed + bare, bounds[:-1]), sums[0] / sums[1]


def _target_probabilities(likely: Likely, targets: Array) -> Array:
    """What the finder thought of each of the linker's targets."""
    of_target, size = likely.kinds == crfs.TARGET, len(likely.covered) + 1
    keys = np.append(likely.spans[of_target] @ [size, 1], size * size)  # in order, with an end mark
    wanted = targets @ [size, 1]
    places = np.searchsorted(keys, wanted)
    return np.where(keys[places] == wanted, np.append(likely.probabilities[of_target], 0)[places], 0)


def _set_apart(targets: Array, rows: Array, expressions: Array) -> Array:
    """Move targets so that only those of the same expression can overlap."""
    room = np.cumsum(expressions[:, 1] - expressions[:, 0] + 2 * crfs.REACH) + crfs.REACH
    return targets + (room - expressions[:, 1])[rows, None]


def _group_maxima(values: Array, groups: Array) -> Array:
    """For each value, the largest in its group. Groups are numbered from -1."""
    largest = np.zeros(groups.max(initial=0) + 2)
    np.maximum.at(largest, groups, values)
    return largest[groups]


def _features(opinions: Marks, rows: Array, evidence: Array, sureness: Array) -> Array:
    present, exact, aiming, linked, found = evidence.T
    bare, lone = opinions.targets[:, 0] < 0, opinions.expressions[:, 0] < 0
    paired = ~bare & ~lone
    # A weak link is weaker still if its expression has a better target, or its target a better expression.
    behind = [
        (_group_maxima(linked * paired, groups) - linked) * paired
        for groups in (rows, opinions.targets[:, 1])
    ]
    return np.stack(
        [
            logit(present * linked * sureness),
            *(logit(value) * ~lone for value in (present, exact, linked)),
            logit(sureness),
            logit(found.clip(SPAN_FLOOR)) * paired,
            logit(found) * lone,
            logit(linked) * bare,
            logit(present) * bare,
            logit(aiming) * bare,
            logit(aiming) * paired,
            *(*behind, behind[0] * behind[1]),
            *(paired, bare, lone),
        ],
        axis=1,
    )
