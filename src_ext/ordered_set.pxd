# A set of small integers that gives them back in ascending order, with no sort.
# It is a bitmap under two summaries: a bit of one level says that a 64-bit word of the level below is not 0.

from libc.stdint cimport int32_t, int64_t, uint64_t

cdef extern from "intrinsics.h" nogil:
    int lowest_bit "mcx_lowest_bit"(uint64_t bits)


cdef struct OrderedSet:
    uint64_t* low
    uint64_t* middle
    uint64_t* high
    uint64_t* occupied  # scratch: the words of `low` that are not 0
    uint64_t* firsts  # and the integer of each one's bit 0
    int64_t high_words


cdef inline int64_t set_words(int64_t limit) noexcept nogil:
    # How many zeroed words a set of integers below `limit` needs.
    return 3 * ((limit >> 6) + 2) + (limit >> 12) + (limit >> 18) + 2


cdef inline OrderedSet empty_set(uint64_t* words, int64_t limit) noexcept nogil:
    cdef int64_t n_low = (limit >> 6) + 2
    cdef uint64_t* middle = words + 3 * n_low
    return OrderedSet(words, middle, middle + (limit >> 12) + 1, words + n_low, words + 2 * n_low, (limit >> 18) + 1)


cdef inline void mark(const OrderedSet* members, int32_t value) noexcept nogil:
    # A quicker `insert` that leaves the summaries out, so only `drain_range` finds the value.
    members.low[value >> 6] |= 1ULL << (value & 63)


cdef inline void insert(const OrderedSet* members, int32_t value) noexcept nogil:
    mark(members, value)
    members.middle[value >> 12] |= 1ULL << (value >> 6 & 63)
    members.high[value >> 18] |= 1ULL << (value >> 12 & 63)


cdef inline int64_t drain(const OrderedSet* members, int32_t* out) noexcept nogil:
    # Empty the set into `out`, and return how many it held.
    cdef int64_t i, j, k, n_words = 0
    cdef uint64_t high, middle
    for i in range(members.high_words):
        high, members.high[i] = members.high[i], 0
        while high:
            j = i << 6 | lowest_bit(high)
            high &= high - 1
            middle, members.middle[j] = members.middle[j], 0
            while middle:
                k = j << 6 | lowest_bit(middle)
                middle &= middle - 1
                n_words = take_word(members, k, n_words)
    return list_bits(members, n_words, out)


cdef inline int64_t drain_range(const OrderedSet* members, int64_t first, int64_t limit, int32_t* out) noexcept nogil:
    # Like `drain`, for marked values from `first` up to `limit`.
    cdef int64_t k, n_words = 0
    for k in range(first >> 6, (limit >> 6) + 1):
        n_words = take_word(members, k, n_words)
    return list_bits(members, n_words, out)


cdef inline int64_t take_word(const OrderedSet* members, int64_t k, int64_t n_words) noexcept nogil:
    cdef uint64_t word = members.low[k]
    members.occupied[n_words], members.firsts[n_words], members.low[k] = word, k << 6, 0
    return n_words + (word != 0)


cdef inline int64_t list_bits(const OrderedSet* members, int64_t n_words, int32_t* out) noexcept nogil:
    # One loop over all the bits. A loop for each word would mispredict its end every few values.
    cdef int64_t at = 0, count = 0
    cdef uint64_t spent, word = members.occupied[0]
    while at < n_words:
        out[count] = members.firsts[at] | lowest_bit(word)
        word &= word - 1
        spent = word == 0
        word |= members.occupied[at + 1] & -spent
        at, count = at + spent, count + 1
    return count
