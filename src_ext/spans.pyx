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
    MAX_LABELS = 17

cpdef enum:
    SCORE_LIMIT = 60  # factors within exp(±60) keep every scaled sum well inside float64


cdef struct Steps:  # the allowed transitions
    int count
    int[MAX_LABELS * MAX_LABELS] source
    int[MAX_LABELS * MAX_LABELS] target
    double[MAX_LABELS * MAX_LABELS] factor


cdef inline bint opens(int label) noexcept nogil:
    return label % 4 == 0 or label % 4 == BEGIN


cdef inline bint closes(int label) noexcept nogil:
    return label % 4 == 0 or label % 4 == END


cdef void list_steps(const double[:, ::1] transitions, Steps* steps) noexcept nogil:
    cdef int i, j
    steps.count = 0
    for i in range(transitions.shape[0]):
        for j in range(transitions.shape[0]):
            if opens(j) if closes(i) else not opens(j) and i // 4 == j // 4:
                steps.source[steps.count], steps.target[steps.count] = i, j
                steps.factor[steps.count] = transitions[i, j]
                steps.count += 1


cdef void forward_backward(
    const float* factors, int64_t length, int width, const Steps* steps, double* alpha, double* beta, double* scales
) noexcept nogil:
    """alpha[t] = (alpha[t - 1] · steps) * factors[t] * scales[t] sums to 1, and alpha * beta is the marginal."""
    cdef double[MAX_LABELS] ahead
    cdef double* row
    cdef double total
    cdef int64_t t
    cdef int j, s
    for t in range(length):
        row, total = alpha + t * width, 0
        for j in range(width):
            row[j] = t == 0 and opens(j)
        for s in range(steps.count if t else 0):
            row[steps.target[s]] += row[steps.source[s] - width] * steps.factor[s]
        for j in range(width):
            row[j] *= factors[t * width + j] if t + 1 < length or closes(j) else 0
            total += row[j]
        scales[t] = 1 / total
        for j in range(width):
            row[j] *= scales[t]
    for t in range(length - 1, -1, -1):
        row = beta + t * width
        for j in range(width):
            row[j] = t + 1 == length and closes(j)
        for s in range(steps.count if t + 1 < length else 0):
            row[steps.source[s]] += ahead[steps.target[s]] * steps.factor[s]
        for j in range(width):
            ahead[j] = row[j] * factors[t * width + j] * scales[t]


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
    cdef Steps steps
    with nogil:
        list_steps(transitions, &steps)
        for sequence in range(n_sequences):
            start, length = bounds[sequence], bounds[sequence + 1] - bounds[sequence]
            forward_backward(&factors[start, 0], length, width, &steps, &alpha[0, 0], &beta[0, 0], &scales[0])
            for t in range(length):
                empty[sequence] *= factors[start + t, 0] * scales[t] * (transitions[0, 0] if t else 1)
                for kind in range(n_kinds):
                    first = 4 * kind
                    covered[start + t, kind] = 0
                    for label in range(first + BEGIN, first + SINGLE + 1):
                        covered[start + t, kind] += alpha[t, label] * beta[t, label]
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
