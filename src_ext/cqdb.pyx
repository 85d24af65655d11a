"""The hashing of CQDB, the string table inside CRFsuite's model files. `mcx.crf.cqdb` has its layout."""

from libc.stdint cimport int64_t, uint8_t, uint32_t

import numpy as np


cdef inline uint32_t rotated(uint32_t word, int bits) noexcept nogil:
    return word << bits | word >> (32 - bits)


cdef uint32_t lookup3(const uint8_t* text, int64_t length) noexcept nogil:
    """Bob Jenkins's hash, little-endian and with seed 0, of at least one byte.

    Three words take in twelve bytes at a time. They are stirred between blocks, and in another way after the last.
    """
    cdef int[6] between = [4, 6, 8, 16, 19, 4]
    cdef int[7] after = [14, 11, 25, 16, 4, 14, 24]
    cdef uint32_t[3] words
    cdef int64_t i, start = 0
    words[0] = words[1] = words[2] = 0xDEADBEEFU + <uint32_t>length
    while True:
        for i in range(min(12, length - start)):
            words[i >> 2] += <uint32_t>text[start + i] << 8 * (i & 3)
        start += 12
        if start >= length:
            break
        for i in range(6):
            words[i % 3] = (words[i % 3] - words[(i + 2) % 3]) ^ rotated(words[(i + 2) % 3], between[i])
            words[(i + 2) % 3] += words[(i + 1) % 3]
    for i in range(7):
        words[(i + 2) % 3] = (words[(i + 2) % 3] ^ words[(i + 1) % 3]) - rotated(words[(i + 1) % 3], after[i])
    return words[2]


def hashes(const uint8_t[::1] text, const int64_t[::1] starts, const int64_t[::1] lengths):
    """Hash the runs ``text[start:start + length]``, none of which is empty."""
    result = np.empty(starts.shape[0], np.uint32)
    cdef uint32_t[::1] found = result
    cdef int64_t i
    with nogil:
        for i in range(starts.shape[0]):
            found[i] = lookup3(&text[starts[i]], lengths[i])
    return result


def probed(const int64_t[::1] homes, const int64_t[::1] tables, const int64_t[::1] bounds):
    """Give each string in turn the first free slot from its home on, wrapping round within its table's `bounds`."""
    result, taken_array = np.array(homes), np.zeros(bounds[bounds.shape[0] - 1], np.uint8)
    cdef int64_t[::1] slots = result
    cdef uint8_t[::1] taken = taken_array
    cdef int64_t i
    with nogil:
        for i in range(slots.shape[0]):
            while taken[slots[i]]:
                slots[i] = slots[i] + 1 if slots[i] + 1 < bounds[tables[i] + 1] else bounds[tables[i]]
            taken[slots[i]] = True
    return result
