"""Read the Python objects that describe a CRF's tokens: feature dicts, and rows of columns."""

from cpython.dict cimport PyDict_Next
from cpython.object cimport PyObject
from libc.math cimport fabs
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.stdlib cimport free, realloc
from libc.string cimport memchr, memcpy

cimport cython

from mcx._ext.tables cimport (
    StringTable, add_string, id_of, likely_entry, prefetch, prefetch_key, string_at, string_key, string_length,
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


@cython.final
cdef class Buffer:
    def __dealloc__(self):
        free(self.content)

    cdef uint8_t* extend(self, int64_t count) except NULL:
        """Add `count` bytes at the end, and return where they start."""
        cdef void* moved
        if self.size + count >= self.capacity:
            moved = realloc(self.content, 2 * (self.size + count) + 4096)
            if moved == NULL:
                raise MemoryError("no memory left for attributes")
            self.content, self.capacity = <uint8_t*>moved, 2 * (self.size + count) + 4096
        self.size += count
        return self.content + self.size - count

    cdef int write(self, object text) except -1:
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


cdef inline int64_t begin(ItemReader reader, int64_t prefix, int64_t prefix_length) except -1:
    """Start a name with a copy of earlier text."""
    cdef uint8_t* copy
    if prefix_length:
        copy = reader.text.extend(prefix_length)
        memcpy(copy, reader.text.content + prefix, prefix_length)
    return reader.text.size - prefix_length


cdef inline int finish(ItemReader reader, int64_t start, double value) except -1:
    cdef Entry* entry = <Entry*>reader.entries.extend(sizeof(Entry))
    entry.start, entry.length, entry.value = start, reader.text.size - start, value
    return 0


cdef int read_names(ItemReader reader, names, int64_t prefix, int64_t prefix_length) except -1:
    cdef int64_t start
    if isinstance(names, (set, frozenset)):  # their order changes from one process to the next
        names = sorted(names, key=_as_bytes)
    for name in names:
        start = begin(reader, prefix, prefix_length)
        reader.text.write(name)
        finish(reader, start, 1.0)
    return 0


cdef inline bint read_plain_pair(ItemReader reader, PyObject* key, PyObject* value) except -1:
    """Add ``key:value`` if both are ordinary strings, and say whether they were."""
    cdef Py_ssize_t key_length, value_length
    cdef const char* value_text = plain_text(value, &value_length) if is_plain_text(value) else NULL
    cdef const char* key_text = plain_text(key, &key_length) if value_text else NULL
    if key_text == NULL:
        return False
    cdef uint8_t* name = reader.text.extend(key_length + 1 + value_length)
    copy_short(name, key_text, key_length)
    name[key_length] = b":"
    copy_short(name + key_length + 1, value_text, value_length)
    finish(reader, name - reader.text.content, 1.0)
    return True


cdef int read_dict(ItemReader reader, features, int64_t prefix, int64_t prefix_length, int depth) except -1:
    cdef Py_ssize_t position = 0
    cdef PyObject* key_pointer
    cdef PyObject* value_pointer
    cdef int64_t start
    if depth > MAX_NESTING:
        raise ValueError(f"features are nested more than {MAX_NESTING} deep")
    while PyDict_Next(features, &position, &key_pointer, &value_pointer):
        if prefix_length == 0 and read_plain_pair(reader, key_pointer, value_pointer):
            continue
        key, value = <object>key_pointer, <object>value_pointer
        start = begin(reader, prefix, prefix_length)
        reader.text.write(key)
        if type(value) is bool or type(value) is float or type(value) is int:
            finish(reader, start, number(reader, key, value))
        elif type(value) is str or isinstance(value, (str, bytes)):
            reader.text.extend(1)[0] = b":"
            reader.text.write(value)
            finish(reader, start, 1.0)
        elif isinstance(value, (list, tuple, set, frozenset)):
            reader.text.extend(1)[0] = b":"
            read_names(reader, value, start, reader.text.size - start)
        elif isinstance(value, np.generic) or not isinstance(value, Mapping):
            finish(reader, start, number(reader, key, value))
        else:
            reader.text.extend(1)[0] = b":"
            read_dict(reader, dict(value), start, reader.text.size - start, depth + 1)
    return 0


cdef double number(ItemReader reader, key, value) except? -1:
    cdef double number
    try:
        number = value
    except (TypeError, OverflowError):
        number = 2 * reader.limit
    if not fabs(number) <= reader.limit:
        raise ValueError(
            f"feature {key!r} is {value!r:.60}; use a string, a finite number up to {reader.limit:g},"
            " a list of strings or a dict"
        )
    return number


cdef int read_token(ItemReader reader, item) except -1:
    if type(item) is dict:
        return read_dict(reader, item, 0, 0, 0)
    if type(item) is list or (reader.lenient and isinstance(item, str)):
        return read_names(reader, item, 0, 0)
    if isinstance(item, Mapping):
        return read_dict(reader, dict(item), 0, 0, 0)
    if isinstance(item, (str, bytes)) or not isinstance(item, Iterable):
        raise ValueError(f"a token must be a dict of features or a list of strings, not {item!r:.60}")
    return read_names(reader, item, 0, 0)


cdef void end_names_at_nul(ItemReader reader, int64_t first) noexcept:
    cdef Entry* entries = <Entry*>reader.entries.content
    cdef const uint8_t* nul
    cdef int64_t at
    for at in range(first, count_entries(reader)):
        nul = <const uint8_t*>memchr(reader.text.content + entries[at].start, 0, entries[at].length)
        if nul:
            entries[at].length = nul - reader.text.content - entries[at].start


cdef int copy_tokens(ItemReader reader, ItemReader other) except -1:
    cdef int64_t at, n_entries = count_entries(reader), n_bytes = reader.text.size
    cdef Entry entry
    cdef int64_t end
    if reader is other:
        raise ValueError("a sequence cannot be added to itself")
    if other.text.size:
        memcpy(reader.text.extend(other.text.size), other.text.content, other.text.size)
    for at in range(count_entries(other)):
        entry = (<Entry*>other.entries.content)[at]
        entry.start += n_bytes
        (<Entry*>reader.entries.extend(sizeof(Entry)))[0] = entry
    for at in range(other.n_tokens):
        end = (<int64_t*>other.ends.content)[at] + n_entries
        (<int64_t*>reader.ends.extend(sizeof(int64_t)))[0] = end
    reader.n_tokens += other.n_tokens
    return 0


cdef class ItemReader:
    """Collects the attributes of tokens, named as python-crfsuite names them.

    No value may be larger in size than `limit`. A `lenient` reader has python-crfsuite's quirks: a string is a list
    of its characters, and NUL ends a name.
    """

    def __cinit__(self):
        self.text, self.entries, self.ends = Buffer.__new__(Buffer), Buffer.__new__(Buffer), Buffer.__new__(Buffer)

    def __init__(self, double limit, bint lenient=False):
        self.limit, self.lenient = limit, lenient

    cpdef read(self, items):
        """Add the tokens of a sequence, or of another reader. After an error, the reader is not to be used."""
        cdef int64_t first_token = self.n_tokens, first_byte = self.text.size, first_entry = count_entries(self)
        if isinstance(items, ItemReader):
            copy_tokens(self, items)
            return
        for item in items:
            try:
                read_token(self, item)
            except ValueError as error:
                raise ValueError(f"token {self.n_tokens - first_token}: {error}") from None
            (<int64_t*>self.ends.extend(sizeof(int64_t)))[0] = count_entries(self)
            self.n_tokens += 1
        if self.lenient and self.text.size and memchr(self.text.content + first_byte, 0, self.text.size - first_byte):
            end_names_at_nul(self, first_entry)

    def as_dicts(self, bint adding):
        """Each token as ``{name: value}``. A repeated name has its last value or, if `adding`, their sum."""
        cdef Entry* entries = <Entry*>self.entries.content
        cdef int64_t token, at = 0
        tokens = [{} for _ in range(self.n_tokens)]
        for token in range(self.n_tokens):
            values = tokens[token]
            while at < (<int64_t*>self.ends.content)[token]:
                name = (<char*>self.text.content + entries[at].start)[:entries[at].length]
                name = name.decode("utf-8", "surrogatepass")
                values[name] = entries[at].value + (values.get(name, 0.0) if adding else 0.0)
                at += 1
        return tokens

    def number_attributes(self, StringTable table, bint grow):
        """Return `indptr`, ids, and values or None if all are 1. Unknown names are added or left out."""
        cdef int64_t count = count_entries(self), token, at = 0, filled = 0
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
                    found = id_of(&table.strings, text + entries[at].start, entries[at].length, entries[at].key, grow)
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
    cdef Buffer text = Buffer()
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
        if add_string(&table.strings, name + start, length) != entry:
            raise ValueError("an attribute is listed twice")
        start += length
    (<const char*>name)[:start].decode("utf-8", "surrogatepass")  # raises unless every name is text
    return table
