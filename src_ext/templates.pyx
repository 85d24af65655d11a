"""Apply feature templates to columns of integers."""

from libc.stdint cimport int32_t, int64_t, uint64_t

from mcx._ext.tables cimport KeyTable, add_key, combine, find_key, prefetch_key

import numpy as np

cdef enum:
    CHUNK = 128  # tokens whose keys are made together, so that they stay in the nearest cache
    LOOKAHEAD = 24

cdef uint64_t OUTSIDE = 0x6A09E667F3BCC908ULL  # plus the signed distance beyond the sequence's edge


def apply_templates(
    const uint64_t[:, ::1] columns,
    const int64_t[::1] bounds,
    const int32_t[:, ::1] parts,
    const int64_t[::1] part_bounds,
    const uint64_t[::1] seeds,
    KeyTable table,
    bint grow,
):
    """Return the `indptr` and attribute ids of each token.

    Template t joins the (column, offset) pairs ``parts[part_bounds[t]:part_bounds[t + 1]]`` into a key
    that starts from ``seeds[t]``. A column value of 0 means that the template does not apply there.
    """
    cdef int64_t total = columns.shape[1], count = seeds.shape[0]
    indptr_array, attribute_array = np.zeros(total + 1, np.int64), np.empty(total * count + 1, np.int32)
    cdef int64_t[::1] indptr = indptr_array
    cdef int32_t[::1] attributes = attribute_array
    cdef uint64_t[::1] keys = np.zeros(CHUNK * count + LOOKAHEAD, dtype=np.uint64)
    cdef int32_t[:, ::1] room = np.empty((2, CHUNK), dtype=np.int32)  # tokens before and after, in the sequence
    cdef uint64_t[::1] column_keys = np.empty(CHUNK, dtype=np.uint64)
    cdef int64_t first = 0, size, i, template, part, at, sequence = 0, filled = 0
    cdef int32_t found
    with nogil:
        while first < total:
            size = min(CHUNK, total - first)
            for i in range(size):
                while bounds[sequence + 1] <= first + i:
                    sequence += 1
                room[0, i], room[1, i] = first + i - bounds[sequence], bounds[sequence + 1] - first - i - 1
            for template in range(count):
                for i in range(size):
                    column_keys[i] = seeds[template]
                for part in range(part_bounds[template], part_bounds[template + 1]):
                    extend(&column_keys[0], size, &columns[parts[part, 0], first], parts[part, 1], room)
                for i in range(size):
                    keys[i * count + template] = column_keys[i]
            for i in range(size):
                for at in range(i * count, (i + 1) * count):
                    prefetch_key(&table.index, keys[at + LOOKAHEAD])
                    if keys[at]:
                        found = add_key(&table.index, keys[at]) if grow else find_key(&table.index, keys[at])
                        attributes[filled] = found
                        filled += found >= 0
                indptr[first + i + 1] = filled
            first += size
    return indptr_array, attribute_array[:filled]


cdef inline void extend(
    uint64_t* keys, int64_t size, const uint64_t* column, int32_t offset, int32_t[:, ::1] room
) noexcept nogil:
    cdef const int32_t* reach = &room[offset > 0, 0]
    cdef int32_t sign = 1 if offset > 0 else -1
    cdef int32_t distance = sign * offset
    cdef uint64_t value
    cdef int64_t i
    for i in range(size):
        value = column[i + offset] if distance <= reach[i] else OUTSIDE + sign * (distance - reach[i])
        keys[i] = combine(keys[i], value) & -<uint64_t>((keys[i] != 0) & (value != 0))


def combine_columns(const uint64_t[::1] left, const uint64_t[::1] right):
    """Return one key for each pair of values."""
    result = np.empty(left.shape[0], dtype=np.uint64)
    cdef uint64_t[::1] keys = result
    cdef Py_ssize_t i
    with nogil:
        for i in range(left.shape[0]):
            keys[i] = combine(combine(OUTSIDE, left[i]), right[i])
    return result
