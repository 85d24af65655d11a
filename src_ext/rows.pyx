"""Columns of UTF-8 strings, and the few operations that turn tables into JSON without a Python object for each cell."""

from cpython.mem cimport PyMem_Free
from libc.math cimport frexp, ldexp
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy, strlen

cimport cython

from mcx._ext.characters cimport put_utf8

import numpy as np

cdef extern from "Python.h":
    char* PyOS_double_to_string(double value, char style, int precision, int flags, int* kind) except NULL
    int Py_DTSF_ADD_DOT_0

cdef enum:
    LONGEST_NUMBER = 24
    MAX_PARTS = 32
    LONGEST_CHARACTER = 6  # an escape such as \u2028

cdef double LEAST_SHARE = 1.0 / 128

# What follows the backslash for each ASCII character that JSON or a terminal cannot take as it is; otherwise 0.
cdef uint8_t[128] escapes = [ord("u") if code < 32 or code == 127 else 0 for code in range(128)]
for character, letter in zip('"\\\b\f\n\r\t', '"\\bfnrt'):
    escapes[ord(character)] = ord(letter)


@cython.final
cdef class Strings:
    """String i is ``content[bounds[i]:bounds[i + 1]]``."""

    cdef uint8_t* content
    cdef int64_t* bounds
    cdef int64_t count

    def __cinit__(self, int64_t count, int64_t room):
        """Room that is never written costs nothing."""
        self.content, self.bounds = <uint8_t*>malloc(room + 1), <int64_t*>malloc((count + 1) * sizeof(int64_t))
        if self.content == NULL or self.bounds == NULL:
            raise MemoryError("no memory left for the output")
        self.count, self.bounds[0] = count, 0

    def __dealloc__(self):
        free(self.content)
        free(self.bounds)

    def tobytes(self):
        return (<char*>self.content)[:self.bounds[self.count]]

    def tolist(self):
        return [(<char*>self.content)[self.bounds[i]:self.bounds[i + 1]].decode() for i in range(self.count)]


cdef struct Part:  # the same string for every row if it has no bounds
    const uint8_t* content
    const int64_t* bounds
    int64_t length


cdef inline int64_t put(uint8_t* out, const uint8_t* content, const int64_t* bounds, int64_t row) noexcept nogil:
    memcpy(out, content + bounds[row], bounds[row + 1] - bounds[row])
    return bounds[row + 1] - bounds[row]


def chosen(list choices, const int64_t[::1] codes):
    """``choices[code]`` for each code, where -1 is the last. The choices are bytes."""
    cdef bytes content = b"".join(choices)
    cdef const int64_t[::1] bounds = np.cumsum([0, *map(len, choices)], dtype=np.int64)
    cdef int64_t row, code, n_choices = len(choices), room = 0
    for row in range(codes.shape[0]):
        if not -n_choices <= codes[row] < n_choices:
            raise IndexError(f"there is no choice {codes[row]}")
        code = codes[row] + n_choices * (codes[row] < 0)
        room += bounds[code + 1] - bounds[code]
    cdef Strings result = Strings(codes.shape[0], room)
    cdef const uint8_t* letters = content
    with nogil:
        for row in range(result.count):
            code = codes[row] + n_choices * (codes[row] < 0)
            room = put(result.content + result.bounds[row], letters, &bounds[0], code)
            result.bounds[row + 1] = result.bounds[row] + room
    return result


def integers(const int64_t[:] values):
    """Each in decimal. A negative one, which marks a missing span, gives an empty string."""
    cdef Strings result = Strings(values.shape[0], values.shape[0] * LONGEST_NUMBER)
    cdef uint8_t[LONGEST_NUMBER] digits
    cdef int64_t row, value, first
    with nogil:
        for row in range(result.count):
            value, first = values[row], LONGEST_NUMBER
            while value > 0 or (value == 0 and first == LONGEST_NUMBER):
                first -= 1
                digits[first], value = c"0" + value % 10, value // 10
            memcpy(result.content + result.bounds[row], digits + first, LONGEST_NUMBER - first)
            result.bounds[row + 1] = result.bounds[row] + LONGEST_NUMBER - first
    return result


cdef int64_t put_share(uint8_t* out, double value) noexcept nogil:
    """Write the fewest decimals that read back as `value`, which is from LEAST_SHARE up to 1. Returns their length.

    This is Steele and White's method. In that range, 64 bits of fixed point hold the value exactly.
    """
    cdef int exponent
    cdef uint64_t rest = <uint64_t>ldexp(frexp(value, &exponent), 54)
    cdef int point = 54 - exponent
    cdef uint64_t digit, one = 1ULL << point, margin = 1  # half the way to the next double
    cdef int64_t length = 2
    out[0], out[1] = c"0", c"."
    while True:
        rest, margin = 10 * rest, 10 * margin
        digit, rest = rest >> point, rest & (one - 1)
        if rest < margin or one - rest < margin:
            out[length] = c"0" + digit + (2 * rest + (digit & 1) > one)  # a tie goes to the even digit
            return length + 1
        out[length] = c"0" + digit
        length += 1


cdef int64_t put_repr(uint8_t* out, double value) except -1 with gil:
    cdef char* spelt = PyOS_double_to_string(value, b"r", 0, Py_DTSF_ADD_DOT_0, NULL)
    cdef int64_t length = strlen(spelt)
    memcpy(out, spelt, length)
    PyMem_Free(spelt)
    return length


def floats(const double[:] values):
    """Each as `repr` spells it."""
    cdef Strings result = Strings(values.shape[0], values.shape[0] * LONGEST_NUMBER)
    cdef int64_t row
    cdef uint8_t* out = result.content
    with nogil:
        for row in range(result.count):
            if LEAST_SHARE <= values[row] < 1:
                out += put_share(out, values[row])
            else:
                out += put_repr(out, values[row])
            result.bounds[row + 1] = out - result.content
    return result


def quoted(const int32_t[::1] codes, const int64_t[:, ::1] spans):
    """The JSON string of each span of code points.

    It also escapes lone surrogates, what a terminal would obey, and what some take for a line's end.
    """
    cdef int64_t row, at, shift, room = 0
    for row in range(spans.shape[0]):
        if not 0 <= spans[row, 0] <= spans[row, 1] <= codes.shape[0]:
            raise IndexError(f"span {row} lies outside the text")
        room += 2 + LONGEST_CHARACTER * (spans[row, 1] - spans[row, 0])
    cdef Strings result = Strings(spans.shape[0], room)
    cdef const char* digits = b"0123456789abcdef"
    cdef uint8_t* out = result.content
    cdef int32_t code
    with nogil:
        for row in range(result.count):
            out[0] = c'"'
            out += 1
            for at in range(spans[row, 0], spans[row, 1]):
                code = codes[at]
                if code < 128 and not escapes[code]:
                    out[0] = code
                    out += 1
                elif code < 128 and escapes[code] != c"u":
                    out[0], out[1] = c"\\", escapes[code]
                    out += 2
                elif code < 0xA0 or code == 0x2028 or code == 0x2029 or 0xD800 <= code <= 0xDFFF:
                    out[0], out[1] = c"\\", c"u"
                    for shift in range(4):
                        out[5 - shift] = digits[code >> 4 * shift & 15]
                    out += 6
                else:
                    out += put_utf8(out, code)
            out[0] = c'"'
            out += 1
            result.bounds[row + 1] = out - result.content
    return result


def joined(*parts, nulls=None):
    """Put each row's parts end to end. A part is `Strings`, or bytes for all rows. `nulls` marks rows to be null."""
    cdef int64_t row, i, n_parts = len(parts)
    (count,) = {(<Strings>part).count for part in parts if isinstance(part, Strings)}
    cdef const uint8_t[::1] is_null = np.zeros(count, np.uint8) if nulls is None else nulls.view(np.uint8)
    if is_null.shape[0] != count:
        raise ValueError("nulls must have an entry for each row")
    if n_parts > MAX_PARTS:
        raise ValueError(f"a row has up to {MAX_PARTS} parts")
    cdef Part[MAX_PARTS] laid
    cdef Strings own
    cdef int64_t room = 4 * count
    for i in range(n_parts):
        if isinstance(parts[i], Strings):
            own = parts[i]
            laid[i], room = Part(own.content, own.bounds, 0), room + own.bounds[own.count]
        else:
            laid[i], room = Part(<bytes?>parts[i], NULL, len(parts[i])), room + count * len(parts[i])
    cdef Strings result = Strings(count, room)
    cdef uint8_t* out = result.content
    with nogil:
        for row in range(result.count):
            for i in range(0 if is_null[row] else n_parts):
                if laid[i].bounds:
                    out += put(out, laid[i].content, laid[i].bounds, row)
                else:
                    memcpy(out, laid[i].content, laid[i].length)
                    out += laid[i].length
            if is_null[row]:
                memcpy(out, <const char*>b"null", 4)
                out += 4
            result.bounds[row + 1] = out - result.content
    return result


def listed(Strings items not None, const int64_t[::1] bounds):
    """The JSON list of each run of items."""
    if bounds[0] < 0 or bounds[bounds.shape[0] - 1] > items.count or (np.diff(bounds) < 0).any():
        raise IndexError("the bounds must rise within the items")
    cdef int64_t row, item
    cdef Strings result = Strings(bounds.shape[0] - 1, items.bounds[items.count] + 2 * (items.count + bounds.shape[0]))
    cdef uint8_t* out = result.content
    with nogil:
        for row in range(result.count):
            out[0] = c"["
            out += 1
            for item in range(bounds[row], bounds[row + 1]):
                if item > bounds[row]:
                    out[0], out[1] = c",", c" "
                    out += 2
                out += put(out, items.content, items.bounds, item)
            out[0] = c"]"
            out += 1
            result.bounds[row + 1] = out - result.content
    return result
