"""Greedy arc-hybrid parsing, with the states and features that ``src_ext/arcs.pyx`` describes and trains."""

from typing import Any, NamedTuple

import numpy as np

from mcx._ext import arcs
from mcx._ext.tables import combined
from mcx._kernels.jit import kernel, step
from mcx._kernels.simd import at
from mcx._types import Array
from mcx.syntax.decisions import best_class

N_GIVEN, N_FIELDS = len(arcs.GIVEN), len(arcs.FIELDS)
WORD, TAG, SUFFIX, CLASS, BEFORE, AFTER, AHEAD, BREAKS = range(N_GIVEN)
LEFT_CHILD, RIGHT_CHILD = arcs.FIELDS.index("left_word"), arcs.FIELDS.index("right_word")
SHIFT, LEFT, RIGHT = range(3)
# All four bits of the mask that `best_class` takes, so that every class is allowed.
ANY = 15
PLAIN, LANDMARK, BREAK = range(3)  # what a tag is; a break is a landmark too

_ROOT = np.uint64(combined(1, 2))
_COUNTS = np.array([combined(7, count) for count in range(8)], np.uint64)
_SIDES = np.array([combined(move, gap % 2**64) for move in range(3) for gap in range(-4, 5)], np.uint64)
_RELATIONS = np.array([combined(3, relation + 5) for relation in range(arcs.MAX_RELATIONS)], np.uint64)


class Words(NamedTuple):
    """What is known of the tokens before parsing starts."""

    ids: Array  # int32, per token
    keys: Array  # uint64 (n_words, 3): word, suffix and class
    tags: Array  # int32, per token
    tag_keys: Array
    tag_kinds: Array
    bounds: Array


@step
def _describe(words: Words, sentence: int, nodes: Array, stride: int) -> None:
    """Write the GIVEN fields of a sentence's tokens."""
    start, length = words.bounds[sentence], words.bounds[sentence + 1] - words.bounds[sentence]
    neighbour = ahead = breaks = np.uint64(0)
    for t in range(length):
        node, word, tag = nodes[t * stride :], np.uint32(at(words.ids, start + t)), at(words.tags, start + t)
        node[WORD], node[SUFFIX], node[CLASS] = words.keys[word, 0], words.keys[word, 1], words.keys[word, 2]
        breaks += np.uint64(at(words.tag_kinds, tag) == BREAK)
        node[TAG], node[BEFORE], node[BREAKS] = at(words.tag_keys, tag), neighbour, breaks
        neighbour = node[TAG]
    neighbour = np.uint64(0)
    # The next verb or break says whether a clause is coming, which three tokens of buffer cannot.
    for t in range(length - 1, -1, -1):
        node = nodes[t * stride :]
        node[AFTER], node[AHEAD], neighbour = neighbour, ahead, node[TAG]
        ahead = ahead if at(words.tag_kinds, at(words.tags, start + t)) == PLAIN else neighbour


@kernel
def describe(words: Words, given: Array) -> None:
    """Fill the flat `given`, for training."""
    for sentence in range(len(words.bounds) - 1):
        _describe(words, sentence, given[words.bounds[sentence] * N_GIVEN :], N_GIVEN)


@step
def _decide(cascade: Any, clear: int, nodes: Array, slots: Any, gaps: Any, allowed: int) -> int:
    """Take the quick perceptron's class if it leads by more than `clear`, or else ask the thorough one."""
    quick, quick_weights, thorough, thorough_weights = cascade
    best, lead = best_class(quick, quick_weights, nodes, slots, gaps, allowed)
    return best if lead > clear else best_class(thorough, thorough_weights, nodes, slots, gaps, allowed)[0]


@step
def _count(count: int, most: int) -> int:
    return at(_COUNTS, min(max(count, 0), most))


@step
def _attach(nodes: Array, side: int, child: int, relation: int) -> None:
    """Tell a head its outermost child's word, tag and relation, and add to that side's set of relations."""
    fields = nodes[side:]
    fields[0] = at(nodes, child + WORD)
    fields[1] = at(nodes, child + TAG)
    fields[2] = at(_RELATIONS, relation)
    fields[3] |= np.uint64(1) << np.uint64(relation & 63)


@kernel
def parse(
    words: Words,
    quick_move: Any,
    thorough_move: Any,
    quick_relation: Any,
    thorough_relation: Any,
    weights: tuple[Array, Array, Array, Array],
    clear: int,
    nodes: Array,
    stack: Array,
    found: Array,
) -> None:
    """Write the head and the relation of each token but the roots into the two rows of `found`.

    Each of the four perceptrons is a `Shape` and its `weights`. Inside a tuple, a shape would slow every call.
    `nodes` and `stack` have room for three more tokens than the longest sentence.
    """
    moves = (quick_move, weights[0], thorough_move, weights[1])
    relations = (quick_relation, weights[2], thorough_relation, weights[3])
    none = np.uint64(0)
    for sentence in range(len(words.bounds) - 1):
        start, length = words.bounds[sentence], words.bounds[sentence + 1] - words.bounds[sentence]
        for cell in range((length + 3) * N_FIELDS):  # the tokens, the root, and two blanks
            nodes[cell] = 0
        _describe(words, sentence, nodes, N_FIELDS)
        nodes[length * N_FIELDS + WORD] = nodes[length * N_FIELDS + TAG] = _ROOT
        nodes[length * N_FIELDS + BREAKS] = nodes[(length - 1) * N_FIELDS + BREAKS]
        # Three blanks lie under the stack, so that its top three can be read at any depth.
        stack[0] = stack[1] = stack[2] = length + 1
        depth = front = 0
        while front < length or depth > 1:
            top, below = at(stack, depth + 2), at(stack, depth + 1)
            s0, s1, s2, b0 = top * N_FIELDS, below * N_FIELDS, at(stack, depth) * N_FIELDS, front * N_FIELDS
            slots = (s0, s1, s2, b0, b0 + N_FIELDS, b0 + 2 * N_FIELDS)
            breaks = np.int64(at(nodes, s0 + BREAKS))
            near_breaks = np.int64(at(nodes, b0 + BREAKS)) - breaks
            far_breaks = breaks - np.int64(at(nodes, s1 + BREAKS))
            gaps = (
                none,
                _count(front - top, 7),
                _count(top - below, 7),
                _count(near_breaks, 3),
                _count(far_breaks, 3),
            )
            move = SHIFT if depth == 0 else RIGHT
            if depth > 0 and front < length:
                legal = 1 << SHIFT | 1 << LEFT | (depth > 1) << RIGHT
                move = _decide(moves, clear, nodes, (*slots, (length + 1) * N_FIELDS), (*gaps, none), legal)
            if move == SHIFT:
                stack[np.uint64(depth + 3)] = front
                depth, front = depth + 1, front + 1
                continue
            head, side = (front, LEFT_CHILD) if move == LEFT else (below, RIGHT_CHILD)
            way = at(_SIDES, 9 * move + 4 + min(max(head - top, -4), 4))
            relation = _decide(relations, clear, nodes, (*slots, head * N_FIELDS), (*gaps, way), ANY)
            found[0, np.uint64(start + top)], found[1, np.uint64(start + top)] = start + head, relation
            _attach(nodes, head * N_FIELDS + side, s0, relation)
            depth -= 1
