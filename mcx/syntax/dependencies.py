"""The dependency parser's features, training schedule and weights."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from mcx._archive import State, require, stored_array, stored_strings
from mcx._ext import arcs
from mcx._forks import cached_property
from mcx._types import Array, Coded, owners_of
from mcx.syntax import decoding
from mcx.syntax.annotations import Labels
from mcx.syntax.decisions import Places, Shape

# s0 to s2 are the top of the stack, b0 to b2 the front of the buffer, and h the head of the arc to label.
# The thorough classifiers have the quick ones' templates, and more.
QUICK_MOVES = """
    s0.word|b0.tag  s0.tag|b0.word  s0.class|b0.class  s0.tag|b0.tag|b1.tag|b2.tag
    s2.tag|s1.tag|s0.tag|b0.tag  s0.tag|s0.left_rels|b0.tag|b0.left_rels
    s1.tag|s1.left_rels|s0.tag|s0.left_rels  s1.word|s0.tag  s0.tag|b0.word|b1.tag
    s1.tag|s0.left_word|s0.tag  s1.tag|s0.tag|b0.tag|b0.ahead  s0.tag|b0.tag|b1.tag
""".split()
MORE_MOVES = """
    s0.word|b0.word  s1.word|s0.word  s1.tag|s0.word|b0.tag  s0.tag|b0.tag|b1.word  s1.tag|s0.tag|b0.word
    s0.tag|b0.tag|gap.near_breaks|b0.left_rels  s1.tag|s0.tag|gap.far_breaks|s0.left_rels  s1.class|s0.class
    s0.tag|s0.right_rels|b0.tag  s1.tag|s1.right_rels|s0.tag  s0.tag|s0.left_rel|b0.word|b0.ahead
    s0.tag|b0.left_word|b0.tag  s1.word|s0.left_word  s0.tag|s0.after|b0.before|b0.tag  s0.word|s0.tag
    s0.tag|s0.suffix  b0.word|b0.tag  b0.tag|b0.suffix  s1.word|s1.tag  b1.word  b1.class|b0.tag
    s0.class|b0.tag  s0.tag|b0.class  s1.class|s0.tag|b0.tag  s1.tag|s0.tag|b0.tag
    s1.tag|s0.tag|b0.tag|b1.tag  s0.tag|b0.word|b1.class  s0.class|b0.word  s0.word|b0.tag|b1.tag
    s0.tag|b0.tag|gap.near  s1.tag|s0.tag|gap.far  s0.word|gap.near  s0.tag|b0.word|gap.near
    s0.word|s0.right_rels  s0.word|s0.left_rels  b0.word|b0.left_rels  s0.tag|s0.left_word|b0.tag
    s1.class|s0.left_word  s0.left_word|s0.word  s0.tag|s0.right_tag|s0.right_rel|b0.tag
    s0.tag|s0.right_word|b0.tag  s1.tag|s1.right_rel|s0.tag|s0.left_rel
    s2.tag|s1.tag|s1.left_rel|s0.left_rel  s2.word|s1.tag|s0.left_word  s1.left_word|s0.left_word
    s1.tag|s1.after|s0.before|s0.tag  s0.word|b0.tag|b0.ahead  s1.suffix|s0.suffix|s0.left_rel
    s1.word|s0.tag|b0.word  s0.suffix|b0.word|b1.suffix
""".split()
QUICK_RELATIONS = """
    s0.tag|h.tag|gap.side  s0.word|h.tag  s0.tag|s0.left_rels|h.tag  s0.before|s0.tag|s0.after|h.tag
""".split()
MORE_RELATIONS = """
    s0.word|gap.side  s0.tag|h.word  s0.class|h.tag  s0.tag|h.class|gap.side  s0.left_word|s0.tag|h.tag
    s0.left_word|h.word  s0.tag|s0.right_rels|h.left_rels  s0.tag|h.tag|h.right_rels|s0.left_rel
    s0.tag|s0.suffix|h.tag  s0.tag|h.suffix|h.left_word  s0.tag|s1.tag|b0.tag|h.tag
""".split()

EPOCHS = 12
MARGIN = 50
CLEAR = 200  # the lead, in stored weights, at which the quick classifier decides alone
FAST_CLEAR = 80
BITS = 20  # the largest table has at most 2**BITS rows
SMALLEST = 3  # a row with only smaller stored weights is dropped
DROPOUT = 0.15
EXPLORATION = 0.9
SENTENCES_PER_CALL = 2000  # short enough for Ctrl-C
RESOLUTION = 2  # averaged weights are rounded to this fraction of one update


@dataclass(frozen=True)
class Perceptron:
    patterns: Sequence[str]
    weights: Array  # int16 (a power of two, classes + 1)

    @classmethod
    def untrained(cls, patterns: Sequence[str], bits: int, width: int) -> Self:
        return cls(patterns, np.zeros((1 << (bits + arcs.CHECK_BITS), width), dtype=np.int16))

    @property
    def places(self) -> Places:
        return tuple(map(_places, self.patterns))

    @cached_property
    def compiled(self) -> tuple[Shape, Array]:
        return Shape(self.places, self.weights.shape[1]), np.require(self.weights.ravel(), requirements="W")

    def averaged(self, history: Array, steps: int) -> Self:
        """Average the weights over training, and fold the table: of the rows that meet, the weightiest stays."""
        # `history` sums each update times its step, so the average is weights - history / steps.
        history /= -steps
        history += self.weights
        weights = np.rint(RESOLUTION * history, out=history).clip(-32000, 32000, out=history).astype(np.int16)
        groups = weights.reshape(-1, 1 << arcs.CHECK_BITS, weights.shape[1])
        sizes = np.abs(groups).max(axis=2)
        checks = sizes.argmax(axis=1)
        folded = groups[np.arange(len(groups)), checks]
        folded[:, -1] = checks
        folded[sizes.max(axis=1) < SMALLEST] = 0
        return replace(self, weights=folded)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.patterns, self.weights)  # without what is cached

    def to_state(self) -> State:
        return {"patterns": list(self.patterns), "weights": self.weights}

    @classmethod
    def from_state(cls, state: State, width: int) -> Self:
        weights = stored_array(state, "weights", np.int16, (None, width))
        model = cls(stored_strings(state, "patterns"), weights)
        require(len(weights) > 1 and len(weights).bit_count() == 1, "the parser's table has the wrong size")
        require(1 <= len(model.places) <= arcs.MAX_TEMPLATES, "the parser has too many templates")
        return model


@dataclass(frozen=True)
class DependencyModel:
    perceptrons: Sequence[Perceptron]  # quick and thorough for moves, then quick and thorough for relations
    clear: int
    names: Sequence[str]  # of the relations between words; a root's is "root"

    @classmethod
    def fit(
        cls, columns: Mapping[str, Coded], tags: Labels, bounds: Array, heads: Array, relations: Labels
    ) -> Self:
        """Train an averaged perceptron. `tags` should be predicted ones, as they will be in use."""
        names = sorted(set(relations.strings()[heads >= 0])) or ["dep"]
        if len(names) > arcs.MAX_RELATIONS:
            raise ValueError(f"the treebank has {len(names)} relations; the limit is {arcs.MAX_RELATIONS}")
        numbers = np.array([names.index(name) if name in names else -1 for name in relations.names], np.int32)
        sentences = owners_of(bounds)
        local_heads = (np.where(heads < 0, bounds[sentences + 1], heads) - bounds[sentences]).astype(np.int32)

        bits = int(np.clip(len(heads).bit_length() + 2, 12, BITS))
        perceptrons = [
            Perceptron.untrained(QUICK_MOVES, bits - 4, arcs.MOVE_WIDTH),
            Perceptron.untrained(QUICK_MOVES + MORE_MOVES, bits, arcs.MOVE_WIDTH),
            Perceptron.untrained(QUICK_RELATIONS, bits - 7, len(names) + 1),
            Perceptron.untrained(QUICK_RELATIONS + MORE_RELATIONS, bits - 5, len(names) + 1),
        ]
        histories = [np.zeros(each.weights.shape) for each in perceptrons]
        parts = [
            (np.array(each.places, np.int32), each.weights, history)
            for each, history in zip(perceptrons, histories, strict=True)
        ]
        machine = arcs.Machine(
            _given(columns, tags, bounds), bounds, (parts[0], parts[1], CLEAR), (parts[2], parts[3], CLEAR)
        )
        random, step = np.random.default_rng(0), 1
        for epoch in range(EPOCHS):
            order = random.permutation(len(bounds) - 1)
            for part in np.array_split(order, 1 + len(order) // SENTENCES_PER_CALL):
                exploration = EXPLORATION if epoch else 0.0
                step = machine.train(
                    part, local_heads, numbers[relations.ids], step, MARGIN, DROPOUT, exploration
                )
        averaged = [
            each.averaged(history, step) for each, history in zip(perceptrons, histories, strict=True)
        ]
        return cls(averaged, CLEAR, names)

    def faster(self) -> Self:
        return replace(self, clear=FAST_CLEAR)

    def parse(self, columns: Mapping[str, Coded], tags: Labels, bounds: Array) -> tuple[Array, Labels]:
        room = np.diff(bounds).max(initial=0) + 3
        scratch = np.empty(room * len(arcs.FIELDS), np.uint64), np.empty(room, np.int64)
        found = np.full((2, bounds[-1]), -1, np.int32)
        shapes, weights = zip(*(each.compiled for each in self.perceptrons), strict=True)
        decoding.parse(_words(columns, tags, bounds), *shapes, weights, self.clear, *scratch, found)
        return found[0], Labels(["root", *self.names], found[1] + 1)

    def to_state(self) -> State:
        perceptrons = [each.to_state() for each in self.perceptrons]
        return {"perceptrons": perceptrons, "clear": self.clear, "names": list(self.names)}

    @classmethod
    def from_state(cls, state: State) -> Self:
        names, clear = stored_strings(state, "names"), state["clear"]
        require(1 <= len(names) <= arcs.MAX_RELATIONS, "the parser has too many relations")
        require(isinstance(clear, int) and 0 <= clear < 2**31, "the parser's lead is out of range")
        widths = [arcs.MOVE_WIDTH] * 2 + [len(names) + 1] * 2
        return cls(
            [Perceptron.from_state(*each) for each in zip(state["perceptrons"], widths, strict=True)],
            clear,
            names,
        )


_TAG_KINDS = dict.fromkeys(("PUNCT", "CCONJ"), decoding.BREAK) | dict.fromkeys(
    ("VERB", "AUX", "SCONJ"), decoding.LANDMARK
)


def _places(pattern: str) -> tuple[int, ...]:
    """Find a template's four values in the kernel's frame."""
    first, second, third, fourth = (*pattern.split("|"), *["gap.none"] * (3 - pattern.count("|")))
    places = []
    for slot, field in (part.split(".") for part in (first, second, third, fourth)):
        fields = arcs.GAP_FIELDS if slot == "gap" else arcs.FIELDS
        places.append(arcs.SLOTS.index(slot) * len(arcs.FIELDS) + fields.index(field))
    return tuple(places)


def _words(columns: Mapping[str, Coded], tags: Labels, bounds: Array) -> decoding.Words:
    """The `columns` must share their codes."""
    keys = np.stack([columns[name].values for name in ("word", "suffix2", "class2")], axis=1)
    keys[:, 1] *= np.uint64(0xC2B2AE3D27D4EB4F)  # spread out, so that no suffix equals a short word
    kinds = np.array([_TAG_KINDS.get(name, decoding.PLAIN) for name in tags.names], np.int64)
    return decoding.Words(columns["word"].codes, keys, tags.ids, tags.keys().values, kinds, bounds)


def _given(columns: Mapping[str, Coded], tags: Labels, bounds: Array) -> Array:
    """What the parser knows of each token before it starts, in the order of ``arcs.GIVEN``."""
    given = np.empty((bounds[-1], len(arcs.GIVEN)), np.uint64)
    decoding.describe(_words(columns, tags, bounds), given.reshape(-1))
    return given
