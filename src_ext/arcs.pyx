"""Train a greedy arc-hybrid dependency parser: a perceptron with a dynamic oracle.

The root waits at the end of the buffer and takes one dependent, so every parse is a tree.
A feature is a hash of up to four values from the top of the stack (s0 to s2), the front of the buffer
(b0 to b2) and the head of the arc being labelled (h). It picks one row of int16 weights, whose last cell
comes to hold further bits of the hash, so that the folded table can tell most strangers from its own.

Each decision has two classifiers. The quick one is small, and decides alone when it has a clear lead.
`mcx.syntax.decoding` parses with the result.
"""

from libc.stdint cimport INT32_MIN, int16_t, int32_t, int64_t, uint64_t
from libc.string cimport memcpy, memset

from mcx._ext.tables cimport combine, prefetch

import numpy as np

# The names that templates use. Their order is that of the enums below.
SLOTS = ("s0", "s1", "s2", "b0", "b1", "b2", "h", "gap")
GIVEN = ("word", "tag", "suffix", "class", "before", "after", "ahead", "breaks")
FIELDS = (*GIVEN, "left_word", "left_tag", "left_rel", "left_rels", "right_word", "right_tag", "right_rel",
          "right_rels")
GAP_FIELDS = ("none", "near", "far", "near_breaks", "far_breaks", "side")

cdef enum:
    S0, S1, S2, B0, B1, B2, HEAD, GAP, N_SLOTS
cdef enum:
    WORD = 0
    TAG = 1
    BREAKS = 7  # how many commas and conjunctions come before the token
    N_GIVEN = 8
    LEFT_CHILD = 8  # each side has: its outermost child's word, tag and relation; the set of its relations
    RIGHT_CHILD = 12
    N_FIELDS = 16
cdef enum:
    NONE, NEAR, FAR, NEAR_BREAKS, FAR_BREAKS, SIDE
cdef enum:
    SHIFT, LEFT, RIGHT
cdef enum:
    ANY = 15

cpdef enum:
    MOVE_WIDTH = 4  # three moves and the check
    CHECK_BITS = 3
    MAX_TEMPLATES = 256
    MAX_RELATIONS = 255

cdef int64_t NO_SCORE = -(1LL << 60)


cdef struct Node:
    uint64_t[N_FIELDS] fields


cdef struct Scorer:
    const int32_t* parts  # four places in the frame for each template
    int64_t templates
    int16_t* weights
    double* history  # the sum of each update times its step, for averaging
    int64_t width
    int shift
    int64_t[MAX_TEMPLATES] rows


cdef struct Cascade:
    Scorer[2] scorers  # the quick one, and the thorough one
    int32_t clear


cdef struct State:
    Node* nodes  # the sentence's tokens, the root, and two blanks
    int32_t* stack  # its first three entries are blanks
    int32_t depth
    int32_t front
    int32_t length
    Node[N_SLOTS] frame


cdef struct Learner:
    uint64_t random
    double step
    double dropout
    int32_t margin


cdef Scorer scorer_of(const int32_t[:, ::1] parts, int16_t[:, ::1] weights, double[:, ::1] history):
    cdef Scorer scorer
    scorer.parts, scorer.templates = &parts[0, 0], parts.shape[0]
    scorer.weights, scorer.width = &weights[0, 0], weights.shape[1]
    scorer.history = &history[0, 0]
    scorer.shift = 65 - int(weights.shape[0]).bit_length()
    return scorer


cdef Cascade cascade_of(quick, thorough, int32_t clear):
    cdef Cascade cascade
    cascade.scorers[0] = scorer_of(quick[0], quick[1], quick[2])
    cascade.scorers[1] = scorer_of(thorough[0], thorough[1], thorough[2])
    cascade.clear = clear
    return cascade


cdef inline uint64_t turned(uint64_t value, int bits) noexcept nogil:
    return value << bits | value >> (64 - bits)


cdef inline void find_rows(Scorer* scorer, const State* state) noexcept nogil:
    cdef const uint64_t* frame = <const uint64_t*>state.frame
    cdef const int32_t* part = scorer.parts
    cdef int16_t* weights = scorer.weights
    cdef int64_t t, row, width = scorer.width
    cdef int shift = scorer.shift
    cdef uint64_t key
    for t in range(scorer.templates):
        key = t * 0xD6E8FEB86659FD93ULL + frame[part[0]] + turned(frame[part[1]], 13)
        key += turned(frame[part[2]], 29) + turned(frame[part[3]], 43)
        scorer.rows[t] = row = (key * 0x9E3779B97F4A7C15ULL >> shift) * width
        prefetch(weights + row)
        part += 4


cdef inline void add_rows(const Scorer* scorer, int64_t count, int64_t width, int32_t* scores) noexcept nogil:
    cdef int32_t[MAX_RELATIONS + 1] sums  # nothing can point into a local, so its loop becomes vector code
    cdef const int16_t* row
    cdef int64_t t, i
    for i in range(width):
        sums[i] = 0
    for t in range(count):
        row = scorer.weights + scorer.rows[t]
        for i in range(width):
            sums[i] += row[i]
    memcpy(scores, sums, width * sizeof(int32_t))


cdef inline int32_t best_of(const int32_t* scores, int64_t width, int allowed, int32_t but) noexcept nogil:
    """The best class other than `but`, or -1. `allowed` is a set of moves, or ANY."""
    cdef int32_t i, best = -1, top = INT32_MIN
    for i in range(width - 1):
        if scores[i] > top and i != but and allowed >> (i & 3) & 1:
            best, top = i, scores[i]
    return best


cdef inline int32_t decide(Cascade* cascade, const State* state, int64_t width, int allowed) noexcept nogil:
    cdef int32_t[MAX_RELATIONS + 1] scores
    cdef int64_t stage, i, ranked, best = 0, second
    for stage in range(2):
        find_rows(&cascade.scorers[stage], state)
        add_rows(&cascade.scorers[stage], cascade.scorers[stage].templates, width, scores)
        best = second = NO_SCORE
        for i in range(width - 1):  # score and class share one number, so that ranking takes no branch
            ranked = <int64_t>scores[i] * 256 + 255 - i if allowed >> (i & 3) & 1 else NO_SCORE
            second, best = max(second, min(best, ranked)), max(best, ranked)
        if (best >> 8) - (second >> 8) > cascade.clear:
            break
    return 255 - (best & 255)


cdef void begin(State* state, const uint64_t* given, int32_t length) noexcept nogil:
    cdef int32_t i
    memset(state.nodes, 0, (length + 3) * sizeof(Node))
    for i in range(length):
        memcpy(state.nodes + i, given + i * N_GIVEN, N_GIVEN * sizeof(uint64_t))
    state.nodes[length].fields[WORD] = state.nodes[length].fields[TAG] = combine(1, 2)
    state.nodes[length].fields[BREAKS] = state.nodes[length - 1].fields[BREAKS]
    state.stack[0] = state.stack[1] = state.stack[2] = length + 1
    state.depth, state.front, state.length = 0, 0, length


cdef inline int32_t stacked(const State* state, int32_t below_top) noexcept nogil:
    return state.stack[state.depth + 2 - below_top]


cdef inline uint64_t small(int64_t count, int64_t most) noexcept nogil:
    return combine(7, min(max(count, 0), most))


cdef inline void fill_frame(State* state) noexcept nogil:
    cdef Node* frame = state.frame
    cdef int32_t i
    for i in range(3):
        frame[S0 + i], frame[B0 + i] = state.nodes[stacked(state, i)], state.nodes[state.front + i]
    frame[GAP].fields[NEAR] = small(state.front - stacked(state, 0), 7)
    frame[GAP].fields[FAR] = small(stacked(state, 0) - stacked(state, 1), 7)
    frame[GAP].fields[NEAR_BREAKS] = small(frame[B0].fields[BREAKS] - frame[S0].fields[BREAKS], 3)
    frame[GAP].fields[FAR_BREAKS] = small(frame[S0].fields[BREAKS] - frame[S1].fields[BREAKS], 3)


cdef inline int legal_moves(const State* state) noexcept nogil:
    cdef bint words_left = state.front < state.length
    cdef bint left = state.depth == 1 or (state.depth > 1 and words_left)
    return words_left << SHIFT | left << LEFT | (state.depth > 1) << RIGHT


cdef inline int32_t aim(State* state, int move) noexcept nogil:
    """Put the head of the arc that `move` makes into the frame, and return it."""
    cdef int32_t head = state.front if move == LEFT else stacked(state, 1)
    state.frame[HEAD] = state.nodes[head]
    state.frame[GAP].fields[SIDE] = combine(move, min(max(head - stacked(state, 0), -4), 4))
    return head


cdef inline void attach(State* state, int move, int32_t head, int32_t relation) noexcept nogil:
    cdef uint64_t* side = state.nodes[head].fields + (LEFT_CHILD if move == LEFT else RIGHT_CHILD)
    cdef const uint64_t* child = state.nodes[stacked(state, 0)].fields
    side[0], side[1], side[2] = child[WORD], child[TAG], combine(3, relation + 5)
    side[3] |= 1ULL << (relation & 63)
    state.depth -= 1


cdef inline void shift(State* state) noexcept nogil:
    state.stack[state.depth + 3] = state.front
    state.depth, state.front = state.depth + 1, state.front + 1


cdef int cheapest_moves(const State* state, const int32_t* heads, int legal) noexcept nogil:
    """The legal moves that lose the fewest arcs of the right tree, whose root has head `length`."""
    cdef int32_t[3] lost = [0, 0, 0]
    cdef int32_t i, top = stacked(state, 0), least = 1 << 30
    cdef int move, moves = 0
    if state.depth:
        for i in range(state.front, state.length):
            lost[RIGHT] += heads[i] == top
        lost[LEFT] = lost[RIGHT] + (heads[top] > state.front or heads[top] == stacked(state, 1))
        lost[RIGHT] += heads[top] >= state.front
    if state.front < state.length:
        for i in range(state.depth):
            lost[SHIFT] += heads[stacked(state, i)] == state.front
            lost[SHIFT] += i > 0 and heads[state.front] == stacked(state, i)
    for move in range(3):
        if legal >> move & 1 and lost[move] <= least:
            moves = (moves if lost[move] == least else 0) | 1 << move
            least = lost[move]
    return moves


cdef inline double draw(Learner* learner) noexcept nogil:
    learner.random += 1
    return (combine(11, learner.random) >> 11) / 9007199254740992.0


cdef void learn(
    Cascade* cascade, const State* state, int allowed, int good_moves, int32_t good, Learner* learner,
    int32_t* scores,
) noexcept nogil:
    """Push both classifiers towards the class `good`, or if that is -1, the best of `good_moves`."""
    cdef int64_t stage, t, row, kept
    cdef int32_t right, wrong
    cdef Scorer* scorer
    for stage in range(2):
        scorer, kept = &cascade.scorers[stage], 0
        find_rows(scorer, state)
        for t in range(scorer.templates):
            scorer.rows[kept] = scorer.rows[t]
            kept += draw(learner) >= learner.dropout
        add_rows(scorer, kept, scorer.width, scores)
        right = good if good >= 0 else best_of(scores, scorer.width, good_moves, -1)
        wrong = best_of(scores, scorer.width, allowed & ~good_moves, right)
        if wrong < 0 or scores[right] - scores[wrong] > learner.margin:
            continue
        for t in range(kept):
            row = scorer.rows[t]
            if scorer.weights[row + right] < 32000 and scorer.weights[row + wrong] > -32000:
                scorer.weights[row + right] += 1
                scorer.weights[row + wrong] -= 1
                scorer.history[row + right] += learner.step
                scorer.history[row + wrong] -= learner.step


cdef class Machine:
    """A batch of sentences, the templates and the weights. Weights have a power of two of rows."""

    cdef const uint64_t[:, ::1] given
    cdef const int64_t[::1] bounds
    cdef Cascade moves, relations
    cdef State state
    cdef object arrays  # keeps alive what the structs point into

    def __init__(self, given, bounds, moves, relations):
        # Each is a quick and a thorough (parts, weights, history), and the lead that is clear.
        self.given, self.bounds = given, bounds
        longest = int(np.diff(bounds).max(initial=0))
        cdef uint64_t[::1] nodes = np.empty((longest + 3) * N_FIELDS, dtype=np.uint64)
        cdef int32_t[::1] stack = np.empty(longest + 3, dtype=np.int32)
        self.state.nodes, self.state.stack = <Node*>&nodes[0], &stack[0]
        self.moves = cascade_of(moves[0], moves[1], moves[2])
        self.relations = cascade_of(relations[0], relations[1], relations[2])
        self.arrays = nodes, stack, moves, relations

    def train(
        self, const int64_t[::1] order, const int32_t[::1] heads, const int32_t[::1] relations, int64_t step,
        int32_t margin, double dropout, double exploration,
    ):
        """Learn from the sentences in `order`, and return the next step's number.

        `heads` count from the start of their sentence; a root's is the sentence's length. With probability
        `exploration` the parser follows its own mistake, and so learns to recover.
        """
        cdef Learner learner = Learner(<uint64_t>step << 16, step, dropout, margin)
        cdef int64_t i, start
        with nogil:
            for i in range(order.shape[0]):
                start = self.bounds[order[i]]
                begin(&self.state, &self.given[start, 0], self.bounds[order[i] + 1] - start)
                while self.state.front < self.state.length or self.state.depth > 1:
                    self.learn_move(&heads[start], &relations[start], &learner, exploration)
                    learner.step += 1
        return int(learner.step)

    cdef void learn_move(
        self, const int32_t* heads, const int32_t* relations, Learner* learner, double exploration
    ) noexcept nogil:
        cdef State* state = &self.state
        cdef int32_t[MAX_RELATIONS + 1] scores
        cdef int legal = legal_moves(state), good = cheapest_moves(state, heads, legal)
        fill_frame(state)
        learn(&self.moves, state, legal, good, -1, learner, scores)
        cdef int move = best_of(scores, MOVE_WIDTH, legal if draw(learner) < exploration else good, -1)
        if move == SHIFT:
            shift(state)
            return
        cdef int32_t head = aim(state, move), top = stacked(state, 0)
        cdef int32_t relation = decide(&self.relations, state, self.relations.scorers[0].width, ANY)
        if heads[top] == head and relations[top] >= 0:
            learn(&self.relations, state, ANY, 0, relations[top], learner, scores)
        attach(state, move, head, relation)
