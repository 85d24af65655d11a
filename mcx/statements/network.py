"""A small bidirectional LSTM over word-piece vectors, in 8-bit integers.

A word's input is the mean of its pieces' rows, in the shared table and in the network's own. The encoder turns
that into a short code, once for each distinct word. The LSTM reads the codes, and the head reads either each
token's state or the pooled states of a whole span. Every activation lies between -1 and 1.
"""

from dataclasses import dataclass
from itertools import count, takewhile
from typing import NamedTuple, Self

import numpy as np

from mcx._archive import State, require, stored_array
from mcx._ext import network as kernels
from mcx._ext.pieces import mean_rows
from mcx._parallel import map_blocks
from mcx._types import Array
from mcx.text.pieces import PieceTable, WordPieces

LARGEST_WEIGHT = 63  # see src_ext/layers.h
STEPS = 127  # from an activation of 0 to one of 1
FLAG_COLUMNS = kernels.GROUP  # the last inputs of the encoder, which all say whether a word is marked
FASTEST = len(kernels.VERSIONS) - 1
BLOCK_SPANS = 10_000
_STAGES = ("encoder", "lstm", "head")


class Packed(NamedTuple):
    """A layer as the kernel reads it."""

    weights: Array
    scales: Array
    biases: Array


@dataclass(frozen=True, eq=False)
class Dense:
    """``outputs = (weights @ inputs) * scales + biases``"""

    weights: Array  # int8 (n_outputs, n_inputs)
    scales: Array  # float32
    biases: Array

    @classmethod
    def quantised(cls, weights: Array, biases: Array) -> Self:
        scales = np.abs(weights).max(axis=1).clip(1e-9) / LARGEST_WEIGHT
        steps = np.rint(weights / scales[:, None]).astype(np.int8)
        return cls(steps, scales.astype(np.float32), biases.astype(np.float32))

    def packed(self) -> Packed:
        """Pad the outputs to whole strips, and fold the inputs' byte format into the scales and biases."""
        spare = -len(self.weights) % kernels.STRIP
        weights = np.pad(self.weights, ((0, spare), (0, 0)))
        scales = np.pad(self.scales, (0, spare)).astype(np.float64) / STEPS
        biases = np.pad(self.biases, (0, spare)) - kernels.ZERO * weights.sum(axis=1) * scales
        strips = weights.reshape(-1, kernels.STRIP, weights.shape[1] // kernels.GROUP, kernels.GROUP)
        flat = kernels.aligned(weights.size, np.int8)
        flat[:] = strips.transpose(0, 2, 1, 3).ravel()
        return Packed(flat, scales.astype(np.float32), biases.astype(np.float32))


class Network:
    """`lstm` has three layers for each level: from the input to the gates of both directions, and then from
    the forward and the backward state to their own gates. Gates are in PyTorch's order.
    """

    def __init__(self, table: Array, encoder: list[Dense], lstm: list[Dense], head: list[Dense]) -> None:
        self.table = table  # int8 (n_pieces, width): what this network has learned of each piece
        self.encoder, self.lstm, self.head = encoder, lstm, head
        self._encoder, self._lstm, self._head = (
            [each.packed() for each in stage] for stage in (encoder, lstm, head)
        )

    def word_codes(
        self, pieces: PieceTable, words: WordPieces, marked: Array | None = None, version: int = FASTEST
    ) -> Array:
        """Encode each word as a row of bytes. `marked` is a flag for each, such as its having a capital."""
        rows = np.full((len(words.bounds) - 1, self.encoder[0].weights.shape[1]), kernels.ZERO, np.uint8)
        mean_rows(*words, pieces.vectors, rows, 0)
        mean_rows(*words, self.table, rows, pieces.vectors.shape[1])
        if marked is not None:
            rows[marked, -FLAG_COLUMNS:] += STEPS
        return kernels.transform(rows, self._encoder, version)

    def span_logits(
        self, codes: Array, ids: Array, spans: Array, version: int = FASTEST, n_jobs: int | None = 1
    ) -> Array:
        """The outputs for each span of tokens, read alone. `ids` are the tokens' rows of `codes`."""
        return self._run(codes, ids, spans, True, len(self.head), version, n_jobs)

    def span_features(self, codes: Array, ids: Array, spans: Array) -> Array:
        """What the last layer reads for each span."""
        return np.tanh(self._run(codes, ids, spans, True, len(self.head) - 1, FASTEST, 1))

    def token_logits(
        self, codes: Array, ids: Array, spans: Array, version: int = FASTEST, n_jobs: int | None = 1
    ) -> Array:
        """The outputs for each token, read within its span; -inf for a token in none."""
        return self._run(codes, ids, spans, False, len(self.head), version, n_jobs)

    def _run(
        self,
        codes: Array,
        ids: Array,
        spans: Array,
        pooled: bool,
        depth: int,
        version: int,
        n_jobs: int | None,
    ) -> Array:
        """`depth` is the number of the head's layers to run."""
        out = np.full((len(spans if pooled else ids), len(self.head[depth - 1].biases)), -np.inf, np.float32)
        spans, head = np.ascontiguousarray(spans, np.int64), self._head[:depth]

        def run(first: int) -> None:
            block = slice(first, first + BLOCK_SPANS)
            kernels.run(
                codes, ids, spans[block], self._lstm, head, pooled, out[block] if pooled else out, version
            )

        map_blocks(run, range(0, len(spans), BLOCK_SPANS), n_jobs)
        return out

    def to_state(self) -> State:
        state = {"table": self.table}
        for stage in _STAGES:
            state |= layers_state(stage, getattr(self, stage))
        return state

    @classmethod
    def from_state(cls, state: State, pieces: PieceTable, n_outputs: int, pooled: bool) -> Self:
        table = stored_array(state, "table", np.int8, (len(pieces.names), None))
        encoder, lstm, head = (stored_layers(state, stage) for stage in _STAGES)
        require(table.size and len(lstm) % 3 == 0, "a network lacks a part")
        width = chained_width(encoder, pieces.vectors.shape[1] + table.shape[1] + FLAG_COLUMNS)
        require(width % kernels.STRIP == 0, "a network's word codes have an odd width")
        for gates, forward, backward in zip(lstm[::3], lstm[1::3], lstm[2::3], strict=True):
            size = forward.weights.shape[1]
            shapes = [layer.weights.shape for layer in (gates, forward, backward)]
            expected = [(8 * size, width), (4 * size, size), (4 * size, size)]
            require(shapes == expected and 4 * size % kernels.STRIP == 0, "an LSTM's layers do not fit")
            width = 2 * size
        require(
            chained_width(head, 2 * width if pooled else width) == n_outputs,
            "a network has the wrong outputs",
        )
        return cls(table, encoder, lstm, head)


def layers_state(stage: str, layers: list[Dense]) -> State:
    return {
        f"{stage}{number}.{name}": array
        for number, layer in enumerate(layers)
        for name, array in vars(layer).items()
    }


def stored_layers(state: State, stage: str) -> list[Dense]:
    layers = []
    for name in takewhile(
        lambda name: f"{name}.weights" in state, (f"{stage}{number}" for number in count())
    ):
        limits = -LARGEST_WEIGHT, LARGEST_WEIGHT + 1
        weights = stored_array(state, f"{name}.weights", np.int8, (None, None), limits)
        fits = (
            weights.size and max(weights.shape) <= kernels.MAX_WIDTH and weights.shape[1] % kernels.GROUP == 0
        )
        require(fits, f"{name} has the wrong size")
        rest = [
            stored_array(state, f"{name}.{part}", np.float32, (len(weights),))
            for part in ("scales", "biases")
        ]
        require(np.abs(rest).max() < 1e6, f"{name} is out of range")
        layers.append(Dense(weights, *rest))
    require(1 <= len(layers) <= kernels.MAX_LAYERS, f"a network's {stage} has {len(layers)} layers")
    return layers


def chained_width(layers: list[Dense], width: int) -> int:
    """Check that each layer reads what the one before it writes. Returns the last one's width."""
    for number, layer in enumerate(layers):
        whole_strips = number == 0 or width % kernels.STRIP == 0
        require(layer.weights.shape[1] == width and whole_strips, "a network's layers do not fit")
        width = len(layer.weights)
    return width
