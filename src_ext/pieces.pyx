"""Cut words into word pieces, and add up rows of vectors."""

from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t
from libc.string cimport memcpy, memset

from mcx._ext.characters cimport take_utf8
from mcx._ext.tables cimport Strings, StringTable, find_string, string_at, string_length

import numpy as np

cpdef enum:
    MAX_PIECES = 8  # of one word; the rest of it is ignored
    LONGEST_PIECE = 24  # bytes
    UNKNOWN = 0  # the piece of a word in which no other is found

ctypedef fused Cell:
    int8_t
    float


cdef int cut_word(const Strings* pieces, const uint8_t* word, int64_t length, int32_t* out) noexcept nogil:
    """WordPiece: take the longest piece that fits, again and again. A character that starts none is skipped."""
    cdef uint8_t[LONGEST_PIECE + 2] marked  # a piece inside a word is spelt with ## before it
    cdef int64_t size, at = 0
    cdef int32_t piece
    cdef int count = 0, mark
    marked[0] = marked[1] = c"#"
    while at < length and count < MAX_PIECES:
        size, mark, piece = min(length - at, LONGEST_PIECE), 2 if at else 0, -1
        memcpy(marked + 2, word + at, size)
        while size:
            piece = find_string(pieces, marked + 2 - mark, size + mark)
            if piece >= 0:
                break
            size -= 1
        if piece >= 0:
            out[count] = piece
            count, at = count + 1, at + size
        else:
            take_utf8(word, &at)
    if count == 0:
        out[0], count = UNKNOWN, 1
    return count


def cut(StringTable words, StringTable pieces):
    """Return the bounds of each word's pieces, and the pieces. Every word has at least one."""
    bounds_array = np.zeros(len(words) + 1, dtype=np.int64)
    found_array = np.empty(MAX_PIECES * len(words), dtype=np.int32)
    cdef int64_t[::1] bounds = bounds_array
    cdef int32_t[::1] found = found_array
    cdef const Strings* table = &words.strings
    cdef int32_t word
    with nogil:
        for word in range(table.index.count):
            bounds[word + 1] = bounds[word] + cut_word(
                &pieces.strings, string_at(table, word), string_length(table, word), &found[bounds[word]]
            )
    return bounds_array, found_array[: bounds[table.index.count]]


def mean_rows(
    const int64_t[::1] bounds, const int32_t[::1] pieces, const int8_t[:, ::1] table, uint8_t[:, ::1] out,
    int64_t first_column,
):
    """Write 128 plus the rounded mean of each word's rows of `table` into `out`, from `first_column` on."""
    cdef int64_t word, at, i, width = table.shape[1]
    cdef int32_t[::1] scratch = np.empty(width, dtype=np.int32)
    cdef int32_t* sums = &scratch[0]
    cdef const int8_t* row
    cdef uint8_t* written
    cdef float count
    with nogil:
        for word in range(bounds.shape[0] - 1):
            memset(sums, 0, width * sizeof(int32_t))
            for at in range(bounds[word], bounds[word + 1]):
                row = &table[pieces[at], 0]
                for i in range(width):
                    sums[i] += row[i]
            count, written = bounds[word + 1] - bounds[word], &out[word, first_column]
            for i in range(width):
                written[i] = <int32_t>(<float>sums[i] / count + <float>128.5)


def weighted_sums(
    const int64_t[::1] bounds, const int32_t[::1] ids, const float[::1] weights, const Cell[:, ::1] table
):
    """Return, for each run of `ids`, the sum in order of ``weights[id] * table[id]``."""
    cdef int64_t run, at, i, width = table.shape[1]
    result = np.zeros((bounds.shape[0] - 1, width), dtype=np.float32)
    cdef float[:, ::1] out = result
    cdef const Cell* row
    cdef float* sums
    cdef float weight
    with nogil:
        for run in range(bounds.shape[0] - 1):
            sums = &out[run, 0]
            for at in range(bounds[run], bounds[run + 1]):
                row, weight = &table[ids[at], 0], weights[ids[at]]
                for i in range(width):
                    sums[i] += weight * row[i]
    return result
