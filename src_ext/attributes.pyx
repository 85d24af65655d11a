"""Read the Python objects that describe a CRF's tokens: feature dicts, and rows of columns."""

from cpython.dict cimport PyDict_Next
from cpython.object cimport PyObject
from libc.math cimport fabs
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.stdlib cimport free, realloc
from libc.string cimport memcpy

from mcx._ext.tables cimport (
    Strings, StringTable, find_keyed, home, insert_string, prefetch, prefetch_key, string_at, string_key,
    string_length,
)

from collections.abc import Iterable, Mapping

import numpy as np

cdef extern from "Python.h":
    const char* PyUnicode_AsUTF8AndSize(PyObject* text, Py_ssize_t* size)
    void PyErr_Clear()
    # With borrowed references: under the stable ABI, each count is a function call.
    bint is_plain_text "PyUnicode_CheckExact"(PyObject* value)
    bint is_tuple "PyTuple_CheckExact"(PyObject* value)
    bint is_list "PyList_CheckExact"(PyObject* value)
    PyObject* PyTuple_GetItem(PyObject* row, Py_ssize_t index)
    PyObject* PyList_GetItem(PyObject* row, Py_ssize_t index)

cdef enum:
    LOOKAHEAD = 24
    MAX_NESTING = 32


cdef struct Entry:
    int64_t start  # of its name in the text
    int64_t length
    double value
    uint64_t key


cdef class _Buffer:
    cdef uint8_t* content
    cdef int64_t size, capacity

    def __dealloc__(self):
        free(self.content)

    cdef inline uint8_t* extend(self, int64_t count) except NULL:
        """Add `count` bytes at the end, and return where they start."""
        cdef void* moved
        if self.size + count >= self.capacity:
            moved = realloc(self.content, 2 * (self.size + count) + 4096)
            if moved == NULL:
                raise MemoryError("no memory left for attributes")
            self.content, self.capacity = <uint8_t*>moved, 2 * (self.size + count) + 4096
        self.size += count
        return self.content + self.size - count

    cdef inline int write(self, object text) except -1:
        cdef Py_ssize_t length = 0
        cdef const char* encoded = PyUnicode_AsUTF8AndSize(<PyObject*>text, &length)
        if encoded == NULL:  # bytes, a lone surrogate, or no text at all
            PyErr_Clear()
            text = _as_bytes(text)
            encoded, length = text, len(text)
        copy_short(self.extend(length), encoded, length)
        return 0


cdef inline const char* plain_text(PyObject* value, Py_ssize_t* length) noexcept:
    """The UTF-8 bytes of an ordinary string, or NULL for anything that needs a closer look."""
    cdef const char* text = PyUnicode_AsUTF8AndSize(value, length) if value and is_plain_text(value) else NULL
    if text == NULL:
        PyErr_Clear()
    return text


cdef inline void copy_short(uint8_t* out, const char* text, Py_ssize_t length) noexcept:
    # Copies of a fixed size are single instructions, and names are mostly too short to repay a call.
    if length > 16:
        memcpy(out, text, length)
    elif length >= 8:
        memcpy(out, text, 8)
        memcpy(out + length - 8, text + length - 8, 8)
    elif length >= 4:
        memcpy(out, text, 4)
        memcpy(out + length - 4, text + length - 4, 4)
    elif length:
        out[0], out[length >> 1], out[length - 1] = text[0], text[length >> 1], text[length - 1]


cdef bytes _as_bytes(text):
    if isinstance(text, bytes):
        text = text.decode()
    if not isinstance(text, str):
        raise ValueError(f"expected a string, but found {text!r:.60}")
    return text.encode("utf-8", "surrogatepass")


cdef inline int32_t likely_entry(const Strings* table, uint64_t key) noexcept nogil:
    return max(table.index.slots[home(&table.index, key)].number - 1, 0)


cdef class ItemReader:
    """Collects the attributes of tokens, named as python-crfsuite names them."""

    cdef _Buffer text, entries, ends
    cdef double limit
    cdef readonly int64_t n_tokens

    def __cinit__(self, double limit):
        """No value may be larger in size than `limit`."""
        self.text, self.entries, self.ends, self.limit = _Buffer(), _Buffer(), _Buffer(), limit

    def read(self, items):
        """Add the tokens of a sequence. After an error, `n_tokens` counts those before the bad one."""
        for item in items:
            if type(item) is dict:
                self.read_dict(item, 0, 0, 0)
            elif isinstance(item, Mapping):
                self.read_dict(dict(item), 0, 0, 0)
            elif isinstance(item, (str, bytes)) or not isinstance(item, Iterable):
                raise ValueError(f"a token must be a dict of features or a list of strings, not {item!r:.60}")
            else:
                self.read_names(item, 0, 0)
            (<int64_t*>self.ends.extend(sizeof(int64_t)))[0] = self.entries.size // sizeof(Entry)
            self.n_tokens += 1

    cdef inline int64_t begin(self, int64_t prefix, int64_t prefix_length) except -1:
        """Start a name with a copy of earlier text."""
        cdef uint8_t* copy
        if prefix_length:
            copy = self.text.extend(prefix_length)
            memcpy(copy, self.text.content + prefix, prefix_length)
        return self.text.size - prefix_length

    cdef inline int finish(self, int64_t start, double value) except -1:
        cdef Entry* entry = <Entry*>self.entries.extend(sizeof(Entry))
        entry.start, entry.length, entry.value = start, self.text.size - start, value
        return 0

    cdef int read_names(self, names, int64_t prefix, int64_t prefix_length) except -1:
        cdef int64_t start
        if isinstance(names, (set, frozenset)):  # their order changes from one process to the next
            names = sorted(names, key=_as_bytes)
        for name in names:
            start = self.begin(prefix, prefix_length)
            self.text.write(name)
            self.finish(start, 1.0)
        return 0

    cdef inline bint read_plain_pair(self, PyObject* key, PyObject* value) except -1:
        """Add ``key:value`` if both are ordinary strings, and say whether they were."""
        cdef Py_ssize_t key_length, value_length
        cdef const char* value_text = plain_text(value, &value_length) if is_plain_text(value) else NULL
        cdef const char* key_text = plain_text(key, &key_length) if value_text else NULL
        if key_text == NULL:
            return False
        cdef uint8_t* name = self.text.extend(key_length + 1 + value_length)
        copy_short(name, key_text, key_length)
        name[key_length] = b":"
        copy_short(name + key_length + 1, value_text, value_length)
        self.finish(name - self.text.content, 1.0)
        return True

    cdef int read_dict(self, features, int64_t prefix, int64_t prefix_length, int depth) except -1:
        cdef Py_ssize_t position = 0
        cdef PyObject* key_pointer
        cdef PyObject* value_pointer
        cdef int64_t start
        if depth > MAX_NESTING:
            raise ValueError(f"features are nested more than {MAX_NESTING} deep")
        while PyDict_Next(features, &position, &key_pointer, &value_pointer):
            if prefix_length == 0 and self.read_plain_pair(key_pointer, value_pointer):
                continue
            key, value = <object>key_pointer, <object>value_pointer
            start = self.begin(prefix, prefix_length)
            self.text.write(key)
            if type(value) is bool or type(value) is float or type(value) is int:
                self.finish(start, self.number(key, value))
            elif type(value) is str or isinstance(value, (str, bytes)):
                self.text.extend(1)[0] = b":"
                self.text.write(value)
                self.finish(start, 1.0)
            elif isinstance(value, (list, tuple, set, frozenset)):
                self.text.extend(1)[0] = b":"
                self.read_names(value, start, self.text.size - start)
            elif isinstance(value, np.generic) or not isinstance(value, Mapping):
                self.finish(start, self.number(key, value))
            else:
                self.text.extend(1)[0] = b":"
                self.read_dict(dict(value), start, self.text.size - start, depth + 1)
        return 0

    cdef double number(self, key, value) except? -1:
        cdef double number
        try:
            number = value
        except (TypeError, OverflowError):
            number = 2 * self.limit
        if not fabs(number) <= self.limit:
            raise ValueError(
                f"feature {key!r} is {value!r:.60}; use a string, a finite number up to {self.limit:g},"
                " a list of strings or a dict"
            )
        return number

    def number_attributes(self, StringTable table, bint grow):
        """Return `indptr`, ids, and values or None if all are 1. Unknown names are added or left out."""
        cdef int64_t count = self.entries.size // sizeof(Entry), token, at = 0, filled = 0
        cdef Entry* entries = <Entry*>self.entries.content
        cdef const uint8_t* text = self.text.content
        cdef int32_t found
        cdef bint valued = False
        with nogil:
            for token in range(count):
                entries[token].key = string_key(text + entries[token].start, entries[token].length)
                valued |= entries[token].value != 1.0
        indptr_array, id_array = np.zeros(self.n_tokens + 1, np.int64), np.empty(count, np.int32)
        value_array = np.empty(count if valued else 0)
        cdef int64_t[::1] indptr = indptr_array
        cdef int32_t[::1] ids = id_array
        cdef double[::1] values = value_array
        with nogil:
            for token in range(self.n_tokens):
                while at < (<int64_t*>self.ends.content)[token]:
                    if at + LOOKAHEAD < count:
                        prefetch_key(&table.strings.index, entries[at + LOOKAHEAD].key)
                        # A hit is confirmed by the name's bytes, which lie two look-ups beyond its slot.
                        found = likely_entry(&table.strings, entries[at + LOOKAHEAD // 2].key)
                        prefetch(table.strings.offsets + found)
                        found = likely_entry(&table.strings, entries[at + LOOKAHEAD // 4].key)
                        prefetch(string_at(&table.strings, found))
                    found = find_keyed(
                        &table.strings, text + entries[at].start, entries[at].length, entries[at].key
                    )
                    if found < 0 and grow:
                        found = insert_string(&table.strings, text + entries[at].start, entries[at].length)
                    if found >= 0 and (grow or entries[at].value != 0):
                        ids[filled] = found
                        if valued:
                            values[filled] = entries[at].value
                        filled += 1
                    at += 1
                indptr[token + 1] = filled
        return indptr_array, id_array[:filled], value_array[:filled] if valued else None


def column_keys(list rows, column, uint64_t[::1] keys):
    """Write the template key of each ``row[column]``. Return the first row with no string there, or -1."""
    cdef _Buffer text = _Buffer()
    cdef Py_ssize_t index, length, place = column if type(column) is int and column < 1 << 30 else -1
    cdef PyObject* found
    cdef const char* cell
    for index in range(min(len(rows), keys.shape[0])):
        found = PyList_GetItem(<PyObject*>rows, index)
        if found and place >= 0 and (is_tuple(found) or is_list(found)):
            found = PyTuple_GetItem(found, place) if is_tuple(found) else PyList_GetItem(found, place)
            cell = plain_text(found, &length)
            if cell:
                keys[index] = string_key(<const uint8_t*>cell, length)
                continue
        PyErr_Clear()
        row = rows[index]
        if type(row) is not tuple and type(row) is not list and isinstance(row, (str, bytes)):
            return index
        text.size = 0
        try:
            text.write(row[column])
        except (LookupError, TypeError, ValueError):
            return index
        keys[index] = string_key(text.content, text.size)
    return -1


def pack(StringTable table):
    """Return the UTF-8 bytes of a table's strings, end to end, and their lengths."""
    cdef int32_t entry
    lengths_array = np.empty(len(table), np.int64)
    cdef int64_t[::1] lengths = lengths_array
    for entry in range(lengths.shape[0]):
        lengths[entry] = string_length(&table.strings, entry)
    cdef int64_t size = lengths_array.sum()
    return np.frombuffer((<char*>string_at(&table.strings, 0))[:size], np.uint8), lengths_array


def unpack(const uint8_t[::1] text, const int64_t[::1] lengths):
    """Undo `pack`, for untrusted arrays."""
    cdef StringTable table = StringTable(room=min(lengths.shape[0], text.shape[0] + 1))
    cdef int64_t entry, length, start = 0
    cdef const uint8_t* name = &text[0] if text.shape[0] else <const uint8_t*>b""
    for entry in range(lengths.shape[0]):
        length = lengths[entry]
        if not 0 <= length <= text.shape[0] - start or (length and name[start] & 0xC0 == 0x80):
            raise ValueError("an attribute's name is cut short")
        if find_keyed(&table.strings, name + start, length, string_key(name + start, length)) >= 0:
            raise ValueError("an attribute is listed twice")
        insert_string(&table.strings, name + start, length)
        start += length
    (<const char*>name)[:start].decode("utf-8", "surrogatepass")  # raises unless every name is text
    return table
