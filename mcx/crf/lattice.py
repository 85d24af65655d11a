"""Everything that can be asked of scored sequences."""

from dataclasses import dataclass

import numpy as np

from mcx._machine import free_memory
from mcx._types import Array, owners_of
from mcx.crf import logspace, nbest, viterbi

SMALL_BYTES = 1 << 26  # not worth asking the system whether they are free


class NoPathError(ValueError):
    """The constraints on a sequence contradict each other."""

    def __init__(self, sequence: int) -> None:
        super().__init__(sequence)
        self.sequence = sequence

    def __str__(self) -> str:
        return f"the constraints allow no labelling of sequence {self.sequence}"


@dataclass(frozen=True)
class Lattice:
    """The scores of a batch of sequences; -inf forbids. `Weights.lattice` makes one.

    Tokens are numbered through the whole batch.
    """

    buffer: Array  # `scores`, flat, then a spare padded row that vector loads may run into
    transitions: Array  # float64 (n_labels, n_labels)
    bounds: Array

    @property
    def scores(self) -> Array:
        """The state scores, (n_tokens, n_labels). They may be changed in place."""
        n_labels = len(self.transitions)
        return self.buffer[: self.bounds[-1] * n_labels].reshape(-1, n_labels)

    def centre(self) -> None:
        """Make each token's best score 0. No probability changes, and path scores keep more digits."""
        peaks = self.scores.max(axis=1, keepdims=True)
        np.subtract(self.scores, peaks, out=self.scores, where=np.isfinite(peaks))

    def viterbi(self) -> Array:
        """The int32 label of each token on its sequence's best path."""
        n_labels, dtype = len(self.transitions), self.buffer.dtype
        width = viterbi.padded_width(n_labels)
        best = np.empty(np.diff(self.bounds).max(initial=0) * width, dtype)
        paths = np.empty(self.bounds[-1], np.int32)
        transitions = viterbi.padded_transitions(self.transitions, dtype)
        failed = viterbi.best_paths(self.buffer, self.bounds, transitions, n_labels, width, best, paths)
        if failed >= 0:
            raise NoPathError(failed)
        return paths

    def nbest(self, sequence: int, n: int) -> tuple[Array, Array]:
        """Up to `n` allowed paths of one sequence, best first, as rows of labels; and their scores."""
        scores = self.scores[self.bounds[sequence] : self.bounds[sequence + 1]]
        length, n_labels = scores.shape
        if length == 0:
            return np.empty((1, 0), np.int32), np.zeros(1)
        n = min(n, n_labels ** min(length, 64))
        needed = 8 * n * ((length + 3) * n_labels + length)
        if needed > SMALL_BYTES and needed > free_memory():
            raise ValueError(
                f"n is too large: so many labellings of {length:,} tokens do not fit in the free memory; ask for fewer"
            )
        best, paths, totals = np.empty((2, n_labels, n)), np.empty((n, length), np.int32), np.empty(n)
        origins, heads = np.empty((length + 1, n_labels, n), np.int64), np.empty(n_labels, np.int64)
        found = nbest.best_few(
            scores, self.transitions, best, origins, heads, np.zeros(n_labels), paths, totals
        )
        return paths[:found], totals[:found]

    def marginals(self) -> Array:
        """The float64 probability of each label at each token, (n_tokens, n_labels)."""
        _, logs, beta, _ = self.forward_backward()
        logs += beta
        shares = np.exp(logs - logs.max(axis=1, keepdims=True))
        return shares / shares.sum(axis=1, keepdims=True)  # huge weights could round them away from 1

    def log_partitions(self) -> Array:
        """log Z of each sequence."""
        return np.bincount(owners_of(self.bounds), self.forward_backward().log_scales, len(self.bounds) - 1)

    def span_probabilities(
        self, labels: Array, starts: Array, ends: Array, not_followed_by: Array | None = None
    ) -> Array:
        """The probability, for each span, that tokens ``start:end`` carry ``labels[start:end]``.

        `not_followed_by` names, for each span, a label that the next token of its sequence must not carry,
        or -1: a BIO chunk ends only where no I follows. Sequences without a span cost nothing.
        """
        n_tokens, n_labels = self.scores.shape
        labels = np.ascontiguousarray(labels, np.int32)
        starts, ends = np.ascontiguousarray(starts, np.int64), np.ascontiguousarray(ends, np.int64)
        if labels.shape != (n_tokens,) or ((labels < 0) | (labels >= n_labels)).any():
            raise ValueError(f"labels must hold one of range({n_labels}) for each of {n_tokens} tokens")
        if starts.shape != ends.shape or ((starts < 0) | (starts >= ends) | (ends > n_tokens)).any():
            raise ValueError(f"each span must hold at least one of the {n_tokens} tokens")
        owners = np.searchsorted(self.bounds, starts, side="right") - 1
        limits = self.bounds[owners + 1]
        if (ends > limits).any():
            raise ValueError("a span crosses the end of its sequence")
        excluded = np.where(ends < limits, -1 if not_followed_by is None else not_followed_by, -1)
        result = np.empty(len(starts))
        passes = self.forward_backward(np.unique(owners))
        spans = (starts, ends, excluded.astype(np.int64))
        logspace.span_log_probabilities(self.transitions, passes, labels, spans, result)
        return np.exp(np.minimum(result, 0))

    def forward_backward(self, chosen: Array | None = None) -> logspace.Passes:
        """Fill the rows of the `chosen` sequences, or of all."""
        scores = self.scores
        chosen = np.arange(len(self.bounds) - 1) if chosen is None else chosen
        passes = logspace.Passes(
            np.empty(scores.shape), np.empty(scores.shape), np.empty(scores.shape), np.zeros(len(scores))
        )
        chains, spare = logspace.chains_of(self.transitions), np.empty((2, len(self.transitions)))
        logspace.forward_backward(scores, self.bounds, chosen, chains, spare, passes)
        if not (possible := np.isfinite(passes.log_scales)).all():
            raise NoPathError(int(np.searchsorted(self.bounds, possible.argmin(), side="right")) - 1)
        return passes
