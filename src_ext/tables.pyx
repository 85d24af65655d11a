"""Hash tables from strings, and from 64-bit keys, to consecutive ids."""

from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport INT32_MAX
from libc.stdlib cimport calloc, free, qsort, realloc
from libc.string cimport memcpy

import numpy as np

cdef enum:
    FIRST_BITS = 8


cdef int out_of_memory() except -1 with gil:
    raise MemoryError("no memory left for a hash table")


cdef inline void place(Index* index, Slot slot) noexcept nogil:
    cdef uint64_t at = home(index, slot.key)
    while index.slots[at].number:
        at = (at + 1) & index.mask
    index.slots[at] = slot


cdef int rebuild(Index* index, int bits) except -1 nogil:
    cdef Slot* old = index.slots
    cdef uint64_t at, old_size = index.mask + 1 if old else 0
    cdef Slot* slots = <Slot*>calloc(1ULL << bits, sizeof(Slot))
    if slots == NULL:
        return out_of_memory()
    index.slots, index.mask, index.shift = slots, (1ULL << bits) - 1, 64 - bits
    for at in range(old_size):
        if old[at].number:
            place(index, old[at])
    free(old)
    return 0


cdef int bits_for(entries) except -1:
    return max(FIRST_BITS, int(2 * entries).bit_length())


cdef inline bint is_full(const Index* index) noexcept nogil:
    return 2 * <uint64_t>index.count > index.mask


cdef int32_t insert_key(Index* index, uint64_t key) except -1 nogil:
    cdef Slot slot
    if index.count == INT32_MAX:
        return out_of_memory()
    if is_full(index):
        rebuild(index, 65 - index.shift)
    index.count += 1
    slot.key, slot.number = key, index.count
    place(index, slot)
    return index.count - 1


cdef void* resized(void* memory, int64_t size) except NULL nogil:
    memory = realloc(memory, size)
    if memory == NULL:
        out_of_memory()
    return memory


cdef int32_t insert_string(Strings* table, const uint8_t* text, int64_t length, uint64_t key) except -1 nogil:
    cdef int64_t used = table.offsets[table.index.count]
    if used + length > table.content_capacity:
        table.content = <uint8_t*>resized(table.content, 2 * (used + length))
        table.content_capacity = 2 * (used + length)
    if is_full(&table.index):  # the index is about to double, and the offsets follow it
        table.offsets = <int64_t*>resized(table.offsets, (table.index.mask + 2) * sizeof(int64_t))
    cdef int32_t entry = insert_key(&table.index, key)
    memcpy(table.content + used, text, length)
    table.offsets[entry + 1] = used + length
    return entry


def combined(uint64_t key, uint64_t value):
    """Hash a value into a key."""
    return combine(key, value)


cdef class KeyTable:
    """Distinct uint64 keys, numbered in order of arrival."""

    def __cinit__(self, keys=None):
        cdef int64_t expected = 0 if keys is None else len(keys)
        rebuild(&self.index, bits_for(expected))
        if expected:
            self.add(keys)

    def __dealloc__(self):
        free(self.index.slots)

    def __len__(self):
        return self.index.count

    def __reduce__(self):
        return KeyTable, (self.keys(),)

    def add(self, const uint64_t[::1] keys):
        """Return each key's id, giving new keys the next ones."""
        return self.look_up(keys, True)

    def find(self, const uint64_t[::1] keys):
        """Return each key's id, or -1."""
        return self.look_up(keys, False)

    def look_up(self, const uint64_t[::1] keys, bint grow):
        cdef Py_ssize_t i, count = keys.shape[0]
        result = np.empty(count, dtype=np.int32)
        cdef int32_t[::1] ids = result
        with nogil:
            for i in range(count):
                if i + LOOKAHEAD < count:
                    prefetch_key(&self.index, keys[i + LOOKAHEAD])
                ids[i] = add_key(&self.index, keys[i]) if grow else find_key(&self.index, keys[i])
        return result

    def keys(self):
        """Return the keys in order of id."""
        result = np.empty(self.index.count, dtype=np.uint64)
        cdef uint64_t[::1] keys = result
        cdef uint64_t at
        with nogil:
            for at in range(self.index.mask + 1):
                if self.index.slots[at].number:
                    keys[self.index.slots[at].number - 1] = self.index.slots[at].key
        return result


cdef struct Piece:
    const uint8_t* text
    int64_t length
    int64_t entry


cdef int compare_pieces(const void* left, const void* right) noexcept nogil:
    cdef const Piece* a = <const Piece*>left
    cdef const Piece* b = <const Piece*>right
    cdef int order = memcmp(a.text, b.text, min(a.length, b.length))
    return order if order else (a.length > b.length) - (a.length < b.length)


cdef class StringTable:
    """Distinct strings, held as UTF-8 and numbered in order of arrival."""

    def __cinit__(self, strings=None, room=0):
        rebuild(&self.strings.index, bits_for(room))
        self.strings.content_capacity = 1024
        self.strings.content = <uint8_t*>resized(NULL, self.strings.content_capacity)
        self.strings.offsets = <int64_t*>resized(NULL, (self.strings.index.mask // 2 + 2) * sizeof(int64_t))
        self.strings.offsets[0] = 0
        if strings is not None:
            self.add(strings)

    def __dealloc__(self):
        free(self.strings.index.slots)
        free(self.strings.content)
        free(self.strings.offsets)

    def __len__(self):
        return self.strings.index.count

    def __reduce__(self):
        return StringTable, (self.tolist(),)

    def __getitem__(self, Py_ssize_t entry):
        if not 0 <= entry < self.strings.index.count:
            raise IndexError(f"no string has id {entry}")
        return decoded(&self.strings, entry)

    def tolist(self):
        return [decoded(&self.strings, entry) for entry in range(self.strings.index.count)]

    def add(self, strings):
        """Return the id of each string in a list or table, giving new strings the next ones."""
        return self.look_up(strings, True)

    def find(self, strings):
        """Return the id of each string in a list or table, or -1."""
        return self.look_up(strings, False)

    def look_up(self, strings, bint grow):
        result = np.empty(len(strings), dtype=np.int32)
        cdef int32_t[::1] ids = result
        cdef Strings* other
        cdef int32_t i
        cdef uint64_t[::1] keys
        cdef bytes encoded
        if isinstance(strings, StringTable):
            other = &(<StringTable>strings).strings
            keys = strings.keys()
            with nogil:
                for i in range(other.index.count):
                    if i + LOOKAHEAD < other.index.count:
                        prefetch_key(&self.strings.index, keys[i + LOOKAHEAD])
                    ids[i] = id_of(&self.strings, string_at(other, i), string_length(other, i), keys[i], grow)
        else:
            for i in range(ids.shape[0]):
                encoded = str.encode(strings[i], "utf-8", "surrogatepass")
                ids[i] = id_of(&self.strings, encoded, len(encoded), string_key(encoded, len(encoded)), grow)
        return result

    def take(self, const int32_t[::1] ids):
        """Return a table of just these distinct ids' strings, in this order."""
        cdef StringTable taken = StringTable(room=ids.shape[0])
        cdef Strings* table = &self.strings
        cdef uint64_t[::1] keys = np.empty(ids.shape[0], dtype=np.uint64)
        cdef Py_ssize_t i
        with nogil:
            for i in range(ids.shape[0]):
                keys[i] = string_key(string_at(table, ids[i]), string_length(table, ids[i]))
            for i in range(ids.shape[0]):
                if i + LOOKAHEAD < ids.shape[0]:
                    prefetch_key(&taken.strings.index, keys[i + LOOKAHEAD])
                insert_string(&taken.strings, string_at(table, ids[i]), string_length(table, ids[i]), keys[i])
        return taken

    def keys(self):
        """Return a non-zero 64-bit key for each string. It depends on the string alone."""
        result = np.empty(len(self), dtype=np.uint64)
        cdef uint64_t[::1] keys = result
        cdef int32_t i
        with nogil:
            for i in range(self.strings.index.count):
                keys[i] = string_key(string_at(&self.strings, i), string_length(&self.strings, i))
        return result

    def sorted_ids(self):
        """Return the ids in the order of their strings, by code point."""
        cdef Strings* table = &self.strings
        cdef int64_t i, j, first = 0, count = table.index.count
        prefixes = np.zeros(count, dtype=np.uint64)
        cdef uint64_t[::1] prefix = prefixes
        for i in range(count):
            for j in range(min(8, string_length(table, i))):
                prefix[i] |= <uint64_t>string_at(table, i)[j] << (56 - 8 * j)
        result = np.argsort(prefixes).astype(np.int32)
        cdef int32_t[::1] order = result
        cdef Piece* pieces = <Piece*>resized(NULL, (count + 1) * sizeof(Piece))
        with nogil:  # only strings that share their first eight bytes remain to be compared
            for i in range(count):
                pieces[i] = Piece(string_at(table, order[i]), string_length(table, order[i]), order[i])
                if i + 1 == count or prefix[order[i + 1]] != prefix[order[i]]:
                    if i > first:
                        qsort(pieces + first, i + 1 - first, sizeof(Piece), compare_pieces)
                    first = i + 1
            for i in range(count):
                order[i] = pieces[i].entry
        free(pieces)
        return result


cdef str decoded(const Strings* table, int32_t entry):
    return PyUnicode_DecodeUTF8(<char*>string_at(table, entry), string_length(table, entry), "surrogatepass")
