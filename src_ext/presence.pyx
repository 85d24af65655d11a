"""Mark negated words, and multiply by a sparse matrix of ones."""

from libc.stdint cimport int32_t, int64_t, uint8_t

import numpy as np

cpdef enum:
    PLAIN = 0
    NEGATOR = 1  # opens a scope
    BREAK = 2  # closes it


def mark_negated(
    int32_t[::1] units, const int32_t[::1] ids, const uint8_t[::1] roles, const int64_t[::1] sentences,
    int32_t n_units, int reach,
):
    """Give new numbers, from `n_units` on, to the units within `reach` tokens after a negator.

    `units` and `ids` have one entry per token, and `roles` one per id. Returns each new number's unit.
    """
    cdef int32_t[::1] negated_of = np.zeros(n_units, dtype=np.int32)
    original_array = np.empty(n_units, dtype=np.int32)
    cdef int32_t[::1] originals = original_array
    cdef int32_t unit, count = 0
    cdef int64_t sentence, at
    cdef int left
    with nogil:
        for sentence in range(sentences.shape[0] - 1):
            left = 0
            for at in range(sentences[sentence], sentences[sentence + 1]):
                if roles[ids[at]] != PLAIN:
                    left = reach if roles[ids[at]] == NEGATOR else 0
                elif left:
                    left -= 1
                    unit = units[at]
                    if not negated_of[unit]:
                        negated_of[unit], originals[count] = n_units + count, unit
                        count += 1
                    units[at] = negated_of[unit]
    return original_array[:count]


def count_distinct(const int32_t[::1] units, const int64_t[::1] bounds, int32_t n_units):
    """Return the number of different units in each text."""
    result = np.zeros(bounds.shape[0] - 1, dtype=np.int64)
    cdef int64_t[::1] counts = result
    cdef int64_t[::1] last_text = np.full(n_units, -1, dtype=np.int64)
    cdef int64_t text, at
    with nogil:
        for text in range(counts.shape[0]):
            for at in range(bounds[text], bounds[text + 1]):
                counts[text] += last_text[units[at]] != text
                last_text[units[at]] = text
    return result


def distinct_terms(const int32_t[:, ::1] places, const int64_t[::1] bounds, int64_t n_terms):
    """List each text's terms once each, in order of appearance. Returns CSR indptr and indices.

    `places` has one row per n-gram size, holding the term that starts at each token, or -1.
    """
    indptr_array = np.zeros(bounds.shape[0], dtype=np.int64)
    index_array = np.empty(places.shape[0] * places.shape[1] + 1, dtype=np.int32)
    cdef int64_t[::1] indptr = indptr_array
    cdef int32_t[::1] indices = index_array
    cdef uint8_t[::1] seen = np.zeros(n_terms + 1, dtype=np.uint8)  # shifted by one: -1 is always "seen"
    cdef int64_t text, size, at, filled = 0
    cdef int32_t term
    seen[0] = 1
    with nogil:
        for text in range(bounds.shape[0] - 1):
            for size in range(places.shape[0]):
                for at in range(bounds[text], bounds[text + 1]):
                    term = places[size, at]
                    indices[filled] = term
                    filled += 1 - seen[term + 1]
                    seen[term + 1] = 1
            for at in range(indptr[text], filled):
                seen[indices[at] + 1] = 0
            indptr[text + 1] = filled
    return indptr_array, index_array[:filled]


cdef inline void sum_strip(
    const int32_t* indices, int64_t count, const double* table, int64_t stride, double* out, int width
) noexcept nogil:
    # `width` is a constant at each call, so the sums stay in registers.
    cdef double[4] sums = [0, 0, 0, 0]
    cdef int64_t at
    cdef int column
    for at in range(count):
        for column in range(width):
            sums[column] += table[indices[at] * stride + column]
    for column in range(width):
        out[column] = sums[column]


def sum_rows(
    const int64_t[::1] indptr, const int32_t[::1] indices, const double[:, ::1] table, double[:, ::1] out
):
    """out[i] = the sum of table[j] over the columns j of row i, in their order."""
    cdef int64_t row, count, column, width = table.shape[1]
    cdef const int32_t* columns
    with nogil:
        for row in range(out.shape[0]):
            count = indptr[row + 1] - indptr[row]
            if count == 0:
                for column in range(width):
                    out[row, column] = 0
                continue
            columns, column = &indices[indptr[row]], 0
            while column + 4 <= width:
                sum_strip(columns, count, &table[0, column], width, &out[row, column], 4)
                column += 4
            if column + 2 <= width:
                sum_strip(columns, count, &table[0, column], width, &out[row, column], 2)
                column += 2
            if column < width:
                sum_strip(columns, count, &table[0, column], width, &out[row, column], 1)
