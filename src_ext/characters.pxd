# What each Unicode character is. The kernels ask Python once per character and remember the answer.

from libc.stdint cimport int64_t, uint8_t, uint32_t

cdef enum:  # the order matters: MARK to DIGIT continue a word
    UNKNOWN, SPACE, NEWLINE, PARAGRAPH, MARK, LOWER, UPPER, DIGIT
    IDEOGRAPH, EMOJI, FLAG, APOSTROPHE, QUOTE, CLOSER, TERMINAL, SYMBOL

cdef uint32_t* known  # per code point: its lower case << 8 | its kind; 0 until first seen

cdef uint32_t learn(uint32_t code) except 0 with gil


cdef inline uint32_t facts(uint32_t code) except 0 nogil:
    return known[code] if known[code] else learn(code)


cdef inline bint in_word(uint8_t kind) noexcept nogil:
    return MARK <= kind <= DIGIT


cdef inline int put_utf8(uint8_t* out, uint32_t code) noexcept nogil:
    if code < 0x80:
        out[0] = code
        return 1
    cdef int i, size = 2 if code < 0x800 else 3 if code < 0x10000 else 4
    for i in range(size - 1, 0, -1):
        out[i] = 0x80 | (code & 0x3F)
        code >>= 6
    out[0] = (0xF00 >> size) & 0xFF | code
    return size


cdef inline uint32_t take_utf8(const uint8_t* text, int64_t* at) noexcept nogil:
    # `text` is well formed: every string in a table was encoded by Python or by put_utf8.
    cdef uint32_t code = text[at[0]]
    cdef int size = 1 if code < 0x80 else 2 if code < 0xE0 else 3 if code < 0xF0 else 4
    cdef int i
    if size > 1:
        code &= 0x7F >> size
        for i in range(1, size):
            code = code << 6 | (text[at[0] + i] & 0x3F)
    at[0] += size
    return code
