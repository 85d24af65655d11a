from libc.stdint cimport int64_t, uint8_t, uint64_t

cimport cython


cdef struct Entry:
    int64_t start  # of its name in the text
    int64_t length
    double value
    uint64_t key


@cython.final
cdef class Buffer:
    cdef uint8_t* content
    cdef int64_t size, capacity

    cdef uint8_t* extend(self, int64_t count) except NULL
    cdef int write(self, object text) except -1


cdef class ItemReader:
    cdef Buffer text, entries, ends  # of bytes, of Entry, and of the int64 count of entries after each token
    cdef double limit
    cdef bint lenient
    cdef readonly int64_t n_tokens

    cpdef read(self, items)


cdef inline int64_t count_entries(ItemReader reader) noexcept:
    return reader.entries.size // sizeof(Entry)
