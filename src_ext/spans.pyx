"""Find the likely spans in a CRF lattice whose labels are outside, and begin, inside, end or single.

Only well-formed labellings count, so the lattice is sparse: a label that closes a span (outside, end,
single) leads to one that opens (outside, begin, single), and begin and inside lead to inside or end.
"""

from libc.stdint cimport int64_t, uint8_t

import numpy as np

cdef enum:
    BEGIN = 1
    INSIDE = 2
    END = 3
    SINGLE = 4
    MAX_KINDS = 3
    MAX_LABELS = 4 * MAX_KINDS + 1
    EDGES = 2 * MAX_KINDS + 1

cpdef enum:
    SCORE_LIMIT = 60  # factors within exp(±60) keep every scaled sum well inside float64


cdef struct Steps:  # the allowed transitions
    int kinds
    int[EDGES] closers
    int[EDGES] openers
    double[EDGES][EDGES] across  # from a closer to an opener


cdef void list_steps(const double[:, ::1] transitions, Steps* steps) noexcept nogil:
    cdef int i, j
    steps.kinds = transitions.shape[0] // 4
    steps.closers[0] = steps.openers[0] = 0
    for i in range(steps.kinds):
        steps.closers[2 * i + 1], steps.openers[2 * i + 1] = 4 * i + END, 4 * i + BEGIN
        steps.closers[2 * i + 2] = steps.openers[2 * i + 2] = 4 * i + SINGLE
    for i in range(2 * steps.kinds + 1):
        for j in range(2 * steps.kinds + 1):
            steps.across[i][j] = transitions[steps.closers[i], steps.openers[j]]


cdef inline void forward_backward(
    const float* factors, const double* transitions, int64_t length, int kinds, const Steps* steps,
    double* alpha, double* beta, double* scales,
) noexcept nogil:
    """alpha[t] = (alpha[t - 1] · transitions) * factors[t] * scales[t] sums to 1; alpha * beta is the marginal."""
    cdef int i, j, begin, width = 4 * kinds + 1, edges = 2 * kinds + 1
    cdef double[MAX_LABELS] sums
    cdef double[EDGES] edge
    cdef const double* before
    cdef double total
    cdef int64_t t
    for t in range(length):
        before = alpha + (t - 1) * width
        for j in range(edges):
            edge[j] = t == 0
        for i in range(edges if t else 0):
            for j in range(edges):
                edge[j] += before[steps.closers[i]] * steps.across[i][j]
        sums[0] = edge[0]
        for i in range(kinds):
            begin = 4 * i + BEGIN
            sums[begin], sums[4 * i + SINGLE] = edge[2 * i + 1], edge[2 * i + 2]
            for j in range(begin + 1, begin + 3):  # inside and end follow begin and inside
                sums[j] = 0 if t == 0 else (
                    before[begin] * transitions[begin * width + j]
                    + before[begin + 1] * transitions[(begin + 1) * width + j]
                )
            if t + 1 == length:
                sums[begin] = sums[begin + 1] = 0
        total = 0
        for j in range(width):
            sums[j] *= factors[t * width + j]
            total += sums[j]
        scales[t] = total = 1 / total
        for j in range(width):
            alpha[t * width + j] = sums[j] * total
    for j in range(width if length else 0):
        beta[(length - 1) * width + j] = j % 4 == 0 or j % 4 == END
    for t in range(length - 1, 0, -1):
        for j in range(width):
            sums[j] = beta[t * width + j] * factors[t * width + j] * scales[t]
        for j in range(edges):
            edge[j] = sums[steps.openers[j]]
        for i in range(edges):
            total = 0
            for j in range(edges):
                total += steps.across[i][j] * edge[j]
            beta[(t - 1) * width + steps.closers[i]] = total
        for i in range(kinds):
            begin = 4 * i + BEGIN
            for j in range(begin, begin + 2):
                beta[(t - 1) * width + j] = (
                    transitions[j * width + begin + 1] * sums[begin + 1]
                    + transitions[j * width + begin + 2] * sums[begin + 2]
                )


def likely_spans(
    const float[:, ::1] factors, const double[:, ::1] transitions, const int64_t[::1] bounds, double floor
):
    """`factors` and `transitions` are exp(scores). See `mcx.targets.spans.Likely` for the results."""
    cdef int width = factors.shape[1], kind, n_kinds = width // 4, first
    cdef int64_t n_sequences = bounds.shape[0] - 1, longest = np.diff(bounds).max(initial=1)
    # The spans that start at one token exclude each other, so at most 1 / floor of them are likely.
    cdef int64_t room = factors.shape[0] * <int64_t>(1 / floor + 1), found = 0, sequence, start, length, t, u
    spans_array, probability_array = np.empty((room, 3), dtype=np.int64), np.empty(room)
    covered_array, empty_array = np.empty((factors.shape[0], n_kinds)), np.ones(n_sequences)
    cdef int64_t[:, ::1] spans = spans_array
    cdef double[::1] probabilities = probability_array, empty = empty_array, scales = np.empty(longest)
    cdef double[:, ::1] covered = covered_array
    cdef double[:, ::1] alpha = np.empty((longest, width)), beta = np.empty((longest, width))
    cdef double run, probability
    cdef int label, previous
    cdef const double* table = &transitions[0, 0]
    cdef const float* own
    cdef Steps steps
    with nogil:
        list_steps(transitions, &steps)
        for sequence in range(n_sequences):
            start, length = bounds[sequence], bounds[sequence + 1] - bounds[sequence]
            own = &factors[start, 0]
            if n_kinds == MAX_KINDS:  # a constant lets the compiler unroll the loops of the costliest case
                forward_backward(own, table, length, MAX_KINDS, &steps, &alpha[0, 0], &beta[0, 0], &scales[0])
            else:
                forward_backward(own, table, length, n_kinds, &steps, &alpha[0, 0], &beta[0, 0], &scales[0])
            for t in range(length):
                empty[sequence] *= factors[start + t, 0] * scales[t] * (transitions[0, 0] if t else 1)
                for kind in range(n_kinds):
                    first = 4 * kind
                    covered[start + t, kind] = 0
                    for label in range(first + BEGIN, first + SINGLE + 1):
                        covered[start + t, kind] += alpha[t, label] * beta[t, label]
                    if covered[start + t, kind] < floor:
                        continue
                    u, previous = t, first + BEGIN
                    run, probability = alpha[t, previous], alpha[t, first + SINGLE] * beta[t, first + SINGLE]
                    while True:  # `run` is the forward mass of an open span from t to u
                        if probability >= floor and found < room:
                            spans[found, 0], spans[found, 1], spans[found, 2] = start + t, start + u + 1, kind
                            probabilities[found] = min(probability, 1)
                            found += 1
                        if u + 1 == length or not run * beta[u, previous] >= floor:
                            break
                        u += 1
                        label = first + END
                        probability = run * transitions[previous, label] * factors[start + u, label]
                        probability *= scales[u] * beta[u, label]
                        label = first + INSIDE
                        run *= transitions[previous, label] * factors[start + u, label] * scales[u]
                        previous = label
    listed = spans_array[:found]
    return listed[:, :2].copy(), listed[:, 2].copy(), probability_array[:found].copy(), covered_array, empty_array


def choose(const int64_t[:, ::1] spans, const int64_t[::1] order):
    """Go through the spans in `order`, and mark those that touch none marked before."""
    result = np.zeros(spans.shape[0], dtype=np.uint8)
    cdef uint8_t[::1] chosen = result, taken = np.zeros(np.max(spans, initial=0), dtype=np.uint8)
    cdef int64_t i, row, t
    with nogil:
        for i in range(order.shape[0]):
            row = order[i]
            for t in range(spans[row, 0], spans[row, 1]):
                if taken[t]:
                    break
            else:
                chosen[row] = 1
                for t in range(spans[row, 0], spans[row, 1]):
                    taken[t] = 1
    return result
