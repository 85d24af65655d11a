"""Spans of tokens as CRF labels, and back.

Label 0 is outside every span. Each kind of span has four more: begin, inside, end and single.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from mcx._kernels.simd import aligned_zeros
from mcx._types import Array, tokens_in
from mcx.crf.lattice import Lattice
from mcx.targets import span_kernels as kernels
from mcx.targets.span_kernels import BEGIN, END, INSIDE, SINGLE

_BOTH_ENDS = np.array([-1, 0])


class Likely(NamedTuple):
    """The likely spans in a lattice, in order of their starts."""

    spans: Array  # int64 (n, 2)
    kinds: Array
    probabilities: Array
    covered: Array  # (n_tokens, n_kinds): the probability that a token is in some span of a kind
    empty: Array  # per sequence: the probability that it holds no span


def label_count(n_kinds: int) -> int:
    return 1 + 4 * n_kinds


def span_keys(spans: Array, limit: int) -> Array:
    """Pack each span into one integer, so that spans can be sorted and searched. Their ends lie below `limit`."""
    return spans[:, 0].astype(np.int64) * limit + spans[:, 1]


def unique_spans(spans: Array, limit: int) -> tuple[Array, Array]:
    """The distinct spans in order, and the row among them of each of `spans`."""
    keys, rows = np.unique(span_keys(spans, limit), return_inverse=True)
    return np.stack(np.divmod(keys, limit), axis=1), rows


def write_labels(labels: Array, spans: Array, kind: int) -> None:
    """Label each span whose tokens are all still outside."""
    for start, end in spans.tolist():
        if not labels[start:end].any():
            labels[start:end] = 4 * kind + INSIDE
            labels[start], labels[end - 1] = 4 * kind + BEGIN, 4 * kind + (END if end - start > 1 else SINGLE)


def likely_spans(lattice: Lattice, floor: float) -> Likely:
    """List every span whose probability, over all well-formed labellings, is at least `floor`."""
    (n_tokens, n_labels), bounds = lattice.scores.shape, lattice.bounds
    chain, longest = _well_formed(lattice.transitions), np.diff(bounds).max(initial=0)
    rows = len(kernels.Passes._fields)
    passes = kernels.Passes(*aligned_zeros(rows * longest * kernels.WIDTH, np.float64).reshape(rows, -1))
    covered, empty = np.empty((n_tokens, n_labels // 4)), np.empty(len(bounds) - 1)
    scores, room, count = lattice.buffer.astype(np.float32, copy=False), -1, n_tokens
    while room < count:  # a second pass is rare: it takes more likely spans than tokens
        room = count
        found = kernels.Found(np.empty((room, 3), np.int64), np.empty(room), covered, empty)
        count = kernels.list_spans(chain, scores, bounds, floor, passes, found)
    spans = found.spans[:count]
    return Likely(spans[:, :2].copy(), spans[:, 2].copy(), found.probabilities[:count], covered, empty)


def _well_formed(transitions: Array) -> kernels.Chain:
    n_labels, steps = len(transitions), np.zeros((kernels.WIDTH,) * 2)
    allowed, opens, closes = _grammar(n_labels)
    steps[:n_labels, :n_labels] = np.exp(transitions.clip(-kernels.SCORE_LIMIT, kernels.SCORE_LIMIT))
    steps *= allowed
    return kernels.Chain(steps.ravel(), steps.T.ravel(), opens, closes, n_labels)


@cache
def _grammar(n_labels: int) -> tuple[Array, Array, Array]:
    """A label that closes a span leads to one that opens; begin and inside lead to their kind's inside or end."""
    labels = np.arange(kernels.WIDTH)
    kinds, places = (labels - 1) // 4, np.where(labels == 0, SINGLE, (labels - 1) % 4 + 1)
    opens, closes = ((labels < n_labels) & ((places == edge) | (places == SINGLE)) for edge in (BEGIN, END))
    allowed = np.outer(closes, opens) | (np.outer(~closes, ~opens) & (kinds[:, None] == kinds))
    return allowed, 1.0 * opens, 1.0 * closes


def mask_of(spans: Array, n_tokens: int) -> Array:
    mask = np.zeros(n_tokens, dtype=bool)
    mask[tokens_in(spans)[0]] = True
    return mask


def distinct(spans: Array) -> Array:
    """The different spans, in order, without NO_SPAN."""
    return np.unique(spans[spans[:, 0] >= 0], axis=0)


def enclosing(spans: Array, bounds: Array) -> Array:
    """The run of `bounds`, such as the sentence, in which each span starts."""
    run = np.searchsorted(bounds, spans[:, 0], side="right")
    return bounds[run[:, None] + _BOTH_ENDS]


def cut_to(spans: Array, bounds: Array) -> Array:
    """End each span with its run of `bounds` at the latest. NO_SPAN stays as it is."""
    return np.minimum(spans, enclosing(spans, bounds)[:, 1:])


def widened(spans: Array, reach: int, bounds: Array) -> Array:
    """Each span with `reach` more tokens on either side, but none from another run of `bounds`."""
    limits = enclosing(spans, bounds)
    limits[:, 1] = np.maximum(limits[:, 1], spans[:, 1])
    return (spans + np.array([-reach, reach])).clip(limits[:, :1], limits[:, 1:])


def without_overlaps(spans: Array, scores: Array) -> Array:
    """Choose spans greedily, the best first. Returns their rows in order."""
    taken, chosen = np.zeros(spans.max(initial=0), bool), np.zeros(len(spans), bool)
    kernels.choose(np.ascontiguousarray(spans), np.argsort(-scores, kind="stable"), taken, chosen)
    return np.flatnonzero(chosen)
