# A set of small integers that gives them back in ascending order, with no sort.
# It is a bitmap under two summaries: a bit of one level says that a 64-bit word of the level below is not 0.

from libc.stdint cimport int32_t, int64_t, uint64_t

cdef extern from "intrinsics.h" nogil:
    int lowest_bit "mcx_lowest_bit"(uint64_t bits)


cdef struct OrderedSet:
    uint64_t* low
    uint64_t* middle
    uint64_t* high
    int64_t high_words


cdef inline int64_t set_words(int64_t limit) noexcept nogil:
    # How many zeroed words a set of integers below `limit` needs.
    return (limit >> 6) + (limit >> 12) + (limit >> 18) + 3


cdef inline OrderedSet empty_set(uint64_t* words, int64_t limit) noexcept nogil:
    cdef uint64_t* middle = words + (limit >> 6) + 1
    return OrderedSet(words, middle, middle + (limit >> 12) + 1, (limit >> 18) + 1)


cdef inline void insert(const OrderedSet* members, int32_t value) noexcept nogil:
    members.low[value >> 6] |= 1ULL << (value & 63)
    members.middle[value >> 12] |= 1ULL << (value >> 6 & 63)
    members.high[value >> 18] |= 1ULL << (value >> 12 & 63)


cdef inline int64_t drain(const OrderedSet* members, int32_t* out) noexcept nogil:
    # Empty the set into `out`, and return how many it held.
    cdef int64_t i, j, k, count = 0
    cdef uint64_t high, middle, low
    for i in range(members.high_words):
        high, members.high[i] = members.high[i], 0
        while high:
            j = i << 6 | lowest_bit(high)
            high &= high - 1
            middle, members.middle[j] = members.middle[j], 0
            while middle:
                k = j << 6 | lowest_bit(middle)
                middle &= middle - 1
                low, members.low[k] = members.low[k], 0
                while low:
                    out[count] = k << 6 | lowest_bit(low)
                    count += 1
                    low &= low - 1
    return count
