"""Describe what stands around each token: in its tree, and in its sentence.

Every value is 1 or more, since 0 switches a template off.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

import numpy as np

TREE_COLUMNS = ("reach", "children", "child_polarity", "subject")
SENTENCE_COLUMNS = ("nearest", "mood")
cdef enum:
    REACH, CHILDREN, CHILD_POLARITY, SUBJECT
cdef enum:
    NEAREST, MOOD

cpdef enum:
    STRONG = 2  # the least strength of an opinion word
    CONTENT = 1  # the roles of a relation, as bits
    IS_SUBJECT = 2


def in_tree(
    const int32_t[::1] heads,
    const uint64_t[::1] relations,
    const uint8_t[::1] roles,
    const uint8_t[::1] strengths,
    const uint64_t[::1] as_subject,
):
    """Return a row for each of TREE_COLUMNS. `as_subject` is what each token would tell its head."""
    cdef int64_t t, head, count = heads.shape[0]
    result = np.ones((len(TREE_COLUMNS), count), dtype=np.uint64)
    cdef uint64_t[:, ::1] columns = result
    with nogil:
        for t in range(count):
            head = heads[t]
            if head < 0:
                continue
            columns[REACH, t] = min(max(head - t, -3), 3) + 5
            columns[CHILDREN, head] += 2 * relations[t] * (roles[t] & CONTENT)
            if strengths[t] >= STRONG:
                columns[CHILD_POLARITY, head] = relations[t]
            if roles[t] & IS_SUBJECT:
                columns[SUBJECT, head] = as_subject[t]
    return result


def in_sentence(const int64_t[::1] bounds, const uint8_t[::1] strengths):
    """Return a row for each of SENTENCE_COLUMNS: how near the opinion words are, and the strongest word."""
    cdef int64_t sentence, t, gap, strongest
    result = np.empty((len(SENTENCE_COLUMNS), strengths.shape[0]), dtype=np.uint64)
    cdef uint64_t[:, ::1] columns = result
    with nogil:
        for sentence in range(bounds.shape[0] - 1):
            gap = strongest = 0
            for t in range(bounds[sentence], bounds[sentence + 1]):
                columns[NEAREST, t] = 1 + 6 * gap
                gap = 1 if strengths[t] >= STRONG else gap + (0 < gap < 4)
                strongest = max(strongest, strengths[t])
            gap = 0
            for t in range(bounds[sentence + 1] - 1, bounds[sentence] - 1, -1):
                columns[NEAREST, t] += gap
                columns[MOOD, t] = 1 + strongest
                gap = 1 if strengths[t] >= STRONG else gap + (0 < gap < 5)
    return result
