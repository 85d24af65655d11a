# Hash tables that number their entries in order of arrival. Look-ups are inline, for the hot loops.
# Any number of threads may read a table, as long as none is adding to it.

from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcmp

cdef extern from "intrinsics.h" nogil:
    void prefetch "mcx_prefetch"(const void* address)
    uint64_t load_little "mcx_load_little"(const uint8_t* eight)
    uint64_t load_big "mcx_load_big"(const uint8_t* eight)

cdef enum:
    SHORT = 7  # a string of up to this many bytes is its own key
    LOOKAHEAD = 16  # keys whose slots are fetched before they are needed


cdef struct Slot:
    uint64_t key
    int32_t number  # the entry's id plus 1, so zeroed memory is empty


cdef struct Index:  # open addressing, at most half full
    Slot* slots
    uint64_t mask
    int shift
    int32_t count


cdef struct Strings:
    Index index
    uint8_t* content
    int64_t* offsets
    int64_t content_capacity


cdef class KeyTable:
    cdef Index index


cdef class StringTable:
    cdef Strings strings


cdef int32_t insert_key(Index* index, uint64_t key) except -1 nogil
cdef int32_t insert_string(Strings* table, const uint8_t* text, int64_t length, uint64_t key) except -1 nogil


cdef inline uint64_t combine(uint64_t key, uint64_t value) noexcept nogil:
    # Model files hold keys made by this function and by string_key, so neither may ever change.
    key = (key ^ value) * 0x9FB21C651E98DF25ULL
    key = (key ^ (key >> 32)) * 0xD6E8FEB86659FD93ULL
    return key ^ (key >> 29)


cdef inline uint64_t string_key(const uint8_t* text, int64_t length) noexcept nogil:
    # Never 0. A short string is a 1 followed by its bytes; a longer one is a hash with the top bit set.
    cdef uint64_t key = 1, digest = length
    cdef int64_t i
    if length <= SHORT:
        for i in range(length):
            key = key << 8 | text[i]
        return key
    for i in range(length >> 3):
        digest = combine(digest, load_big(text + 8 * i))
    return combine(digest, load_big(text + length - 8)) | (1ULL << 63)


cdef inline uint64_t home(const Index* index, uint64_t key) noexcept nogil:
    return (key * 0x9E3779B97F4A7C15ULL) >> index.shift


cdef inline void prefetch_key(const Index* index, uint64_t key) noexcept nogil:
    prefetch(index.slots + home(index, key))


cdef inline int32_t find_key(const Index* index, uint64_t key) noexcept nogil:
    cdef uint64_t at = home(index, key)
    while index.slots[at].key != key and index.slots[at].number:
        at = (at + 1) & index.mask
    return index.slots[at].number - 1


cdef inline int32_t add_key(Index* index, uint64_t key) except -1 nogil:
    cdef int32_t found = find_key(index, key)
    return found if found >= 0 else insert_key(index, key)


cdef inline int64_t string_length(const Strings* table, int32_t entry) noexcept nogil:
    return table.offsets[entry + 1] - table.offsets[entry]


cdef inline const uint8_t* string_at(const Strings* table, int32_t entry) noexcept nogil:
    return table.content + table.offsets[entry]


cdef inline int32_t likely_entry(const Strings* table, uint64_t key) noexcept nogil:
    # The entry in the key's home slot, or 0: a guess at what to prefetch.
    return max(table.index.slots[home(&table.index, key)].number - 1, 0)


cdef inline bint same_bytes(const uint8_t* one, const uint8_t* other, int64_t length) noexcept nogil:
    # For eight bytes or more. Two loads, which may overlap, cover nearly every word.
    if length > 16:
        return memcmp(one, other, length) == 0
    return (load_little(one) == load_little(other)) & (load_little(one + length - 8) == load_little(other + length - 8))


cdef inline int32_t find_string(const Strings* table, const uint8_t* text, int64_t length) noexcept nogil:
    return find_keyed(table, text, length, string_key(text, length))


cdef inline int32_t find_keyed(
    const Strings* table, const uint8_t* text, int64_t length, uint64_t key
) noexcept nogil:
    cdef uint64_t at = home(&table.index, key)
    cdef int32_t entry
    while True:
        entry = table.index.slots[at].number - 1
        if entry < 0:
            return -1
        if table.index.slots[at].key == key:
            if length <= SHORT:
                return entry
            if string_length(table, entry) == length and same_bytes(string_at(table, entry), text, length):
                return entry
        at = (at + 1) & table.index.mask


cdef inline int32_t id_of(
    Strings* table, const uint8_t* text, int64_t length, uint64_t key, bint grow
) except -2 nogil:
    cdef int32_t found = find_keyed(table, text, length, key)
    return insert_string(table, text, length, key) if grow and found < 0 else found


cdef inline int32_t add_string(Strings* table, const uint8_t* text, int64_t length) except -1 nogil:
    return id_of(table, text, length, string_key(text, length), True)
