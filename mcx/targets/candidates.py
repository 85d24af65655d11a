"""Combine what the finder and the linker see into a list of plausible opinions."""

from typing import NamedTuple

import numpy as np

from mcx._types import Array, tokens_in
from mcx.crf.labeller import Labeller
from mcx.targets import finder as crfs
from mcx.targets.context import Context
from mcx.targets.spans import Likely, span_keys, unique_spans, without_overlaps

SPAN_FLOOR = 0.03
EXPRESSION_FLOOR = 0.15  # of an expression's being there at all, whatever its exact ends
CANDIDATE_FLOOR = 0.06


class Candidates(NamedTuple):
    """Pairs of a target and an expression, either of which may be NO_SPAN, with the evidence for each."""

    targets: Array
    expressions: Array
    rows: Array  # the expression's number; -1 for a target alone
    # The finder's probabilities: that some expression is there, that its ends are right, that it has a target.
    present: Array
    exact: Array
    aiming: Array
    linked: Array  # the linker's probability of the target, given the expression
    found: Array  # the finder's probability of the target


def list_candidates(
    likely: Likely,
    linker: Labeller | None,
    context: Context,
    given: Array | None,
    lone_targets: bool,
    sure: float,
) -> Candidates:
    parts = [_lone_targets(likely, lone_targets)]
    if linker is not None:
        parts.append(_pairs(likely, linker, context, given, sure))
    return Candidates(*map(np.concatenate, zip(*parts, strict=True)))


def _pairs(
    likely: Likely, linker: Labeller, context: Context, given: Array | None, sure: float
) -> Candidates:
    expressions, exact = _best_expressions(likely) if given is None else (given, np.ones(len(given)))
    present, aiming = _presence(likely, expressions)
    if given is None:
        kept = present >= EXPRESSION_FLOOR
        expressions, exact, present, aiming = expressions[kept], exact[kept], present[kept], aiming[kept]
    else:
        present = exact
    rows, targets, linked = crfs.link(linker, context, expressions, present >= sure, SPAN_FLOOR)
    found = _target_probabilities(likely, targets)
    bare, plausible = targets[:, 0] < 0, present[rows] * linked >= CANDIDATE_FLOOR
    kept = bare & (plausible | (given is not None))
    # Of an expression's overlapping targets, only the likeliest stays.
    aimed = np.flatnonzero(~bare & plausible)
    apart = _set_apart(targets[aimed], rows[aimed], expressions)
    kept[aimed[without_overlaps(apart, linked[aimed] + found[aimed])]] = True
    rows = rows[kept]
    evidence = present[rows], exact[rows], aiming[rows], linked[kept], found[kept]
    return Candidates(targets[kept], expressions[rows], rows, *evidence)


def _lone_targets(likely: Likely, wanted: bool) -> Candidates:
    chosen = np.flatnonzero((likely.kinds == crfs.TARGET) & wanted)
    chosen = chosen[without_overlaps(likely.spans[chosen], likely.probabilities[chosen])]
    targets, found, sure = likely.spans[chosen], likely.probabilities[chosen], np.ones(len(chosen))
    return Candidates(
        targets, np.full_like(targets, -1), np.full(len(chosen), -1), sure, sure, sure, found, found
    )


def _best_expressions(likely: Likely) -> tuple[Array, Array]:
    """Choose expressions that do not overlap. Returns them with their probabilities."""
    of_expression = likely.kinds != crfs.TARGET
    spans, which = unique_spans(likely.spans[of_expression], len(likely.covered) + 1)
    exact = np.bincount(which, likely.probabilities[of_expression])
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
    keys = np.append(span_keys(likely.spans[of_target], size), size * size)  # in order, with an end mark
    wanted = span_keys(targets, size)
    places = np.searchsorted(keys, wanted)
    return np.where(keys[places] == wanted, np.append(likely.probabilities[of_target], 0)[places], 0)


def _set_apart(targets: Array, rows: Array, expressions: Array) -> Array:
    """Move targets so that only those of the same expression can overlap."""
    room = np.cumsum(expressions[:, 1] - expressions[:, 0] + 2 * crfs.REACH) + crfs.REACH
    return targets + (room - expressions[:, 1])[rows, None]
