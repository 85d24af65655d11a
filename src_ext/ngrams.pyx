"""Find n-grams in runs of word ids, and count them into CSR rows."""

from libc.stdint cimport int32_t, int64_t, uint64_t

from mcx._ext.ordered_set cimport OrderedSet, drain, empty_set, insert, set_words
from mcx._ext.tables cimport LOOKAHEAD, KeyTable, add_key, combine, find_key, prefetch_key

import numpy as np

cpdef enum:
    SKIPPED = -2  # a stop word or the like: n-grams close up around it


def keep_units(const int32_t[::1] ids, const int64_t[::1] bounds, const int32_t[::1] unit_of):
    """Map the texts in `bounds` through `unit_of`, leaving out SKIPPED. Returns units and their bounds."""
    cdef Py_ssize_t text, count = bounds.shape[0] - 1
    cdef int64_t at, kept = 0
    unit_array, bound_array = np.empty(bounds[count] - bounds[0], np.int32), np.zeros(count + 1, np.int64)
    cdef int32_t[::1] units = unit_array
    cdef int64_t[::1] unit_bounds = bound_array
    with nogil:
        for text in range(count):
            for at in range(bounds[text], bounds[text + 1]):
                units[kept] = unit_of[ids[at]]
                kept += units[kept] != SKIPPED
            unit_bounds[text + 1] = kept
    return unit_array[:kept], bound_array


cdef inline uint64_t gram_key(const int32_t* units, int size) noexcept nogil:
    cdef uint64_t key = 0x9E3779B97F4A7C15ULL
    cdef int i
    for i in range(size):
        key = combine(key, <uint64_t>units[i])
    return key


def find_grams(const int32_t[::1] units, const int64_t[::1] bounds, int size, KeyTable table, bint grow):
    """Return the id in `table` of the n-gram that starts at each unit, or -1."""
    cdef Py_ssize_t text
    cdef int64_t at, total = units.shape[0]
    result = np.full(total, -1, dtype=np.int32)
    cdef int32_t[::1] ids = result
    cdef uint64_t key
    cdef uint64_t[LOOKAHEAD] coming  # the keys from `at` to `ahead`
    cdef int64_t ahead = 0
    with nogil:
        for text in range(bounds.shape[0] - 1):
            for at in range(bounds[text], bounds[text + 1] - size + 1):
                while ahead < min(at + LOOKAHEAD, total - size + 1):
                    coming[ahead % LOOKAHEAD] = key = gram_key(&units[ahead], size)
                    prefetch_key(&table.index, key)
                    ahead += 1
                key = coming[at % LOOKAHEAD]
                ids[at] = add_key(&table.index, key) if grow else find_key(&table.index, key)
    return result


def gram_keys(const int32_t[:, ::1] grams, int size):
    """Return the key that find_grams gives to the first `size` units of each row."""
    result = np.empty(grams.shape[0], dtype=np.uint64)
    cdef uint64_t[::1] keys = result
    cdef Py_ssize_t i
    with nogil:
        for i in range(grams.shape[0]):
            keys[i] = gram_key(&grams[i, 0], size)
    return result


def count_texts(const int32_t[::1] ids, const int64_t[::1] bounds, int64_t count):
    """Return, for each of `count` ids, the number of texts that hold it, and its last place."""
    frequency_array, place_array = np.zeros(count, dtype=np.int32), np.full(count, -1, dtype=np.int64)
    cdef int32_t[::1] frequency = frequency_array
    cdef int64_t[::1] places = place_array
    cdef int64_t text, at, start
    with nogil:
        for text in range(bounds.shape[0] - 1):
            start = bounds[text]
            for at in range(start, bounds[text + 1]):
                if ids[at] >= 0:
                    frequency[ids[at]] += places[ids[at]] < start
                    places[ids[at]] = at
    return frequency_array, place_array


def sort_grams(const int32_t[:, ::1] grams, int64_t limit):
    """Return the order that sorts rows of integers from -1 up to `limit`: a radix sort, last column first."""
    cdef int64_t i, column, count = grams.shape[0]
    cdef int32_t[::1] order = np.arange(count, dtype=np.int32), spare = np.empty(count, dtype=np.int32)
    cdef int32_t[::1] starts = np.empty(limit + 2, dtype=np.int32)
    for column in range(grams.shape[1] - 1, -1, -1):
        with nogil:
            starts[:] = 0
            for i in range(count):
                starts[grams[i, column] + 2] += 1
            for i in range(limit + 1):
                starts[i + 1] += starts[i]
            for i in range(count):
                spare[starts[grams[order[i], column] + 1]] = order[i]
                starts[grams[order[i], column] + 1] += 1
        order, spare = spare, order
    return np.asarray(order)


def renumber(int32_t[::1] ids, const int32_t[::1] new_ids):
    """Replace each id that is not negative by its entry in `new_ids`."""
    cdef Py_ssize_t i
    with nogil:
        for i in range(ids.shape[0]):
            if ids[i] >= 0:
                ids[i] = new_ids[ids[i]]


def count_rows(const int32_t[:, ::1] columns, const int64_t[::1] bounds, int64_t width):
    """Count each text's columns, ignoring -1. Returns row lengths, ascending indices and counts."""
    cdef Py_ssize_t text, order, count = bounds.shape[0] - 1, room = columns.shape[0] * columns.shape[1] + 1
    cdef int64_t at, filled = 0
    cdef int32_t column
    results = np.empty(count, dtype=np.int64), np.empty(room, dtype=np.int32), np.empty(room, dtype=np.int64)
    cdef int64_t[::1] lengths = results[0], counts = results[2]
    cdef int32_t[::1] indices = results[1], tally = np.zeros(width, dtype=np.int32)
    cdef uint64_t[::1] words = np.zeros(set_words(width), dtype=np.uint64)
    cdef OrderedSet seen = empty_set(&words[0], width)
    with nogil:
        for text in range(count):
            for order in range(columns.shape[0]):
                for at in range(bounds[text], bounds[text + 1]):
                    column = columns[order, at]
                    if column >= 0:
                        tally[column] += 1
                        insert(&seen, column)
            lengths[text] = drain(&seen, &indices[filled])
            for at in range(filled, filled + lengths[text]):
                counts[at], tally[indices[at]] = tally[indices[at]], 0
            filled += lengths[text]
    return results[0], results[1][:filled], results[2][:filled]
