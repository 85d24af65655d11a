"""Facts about how words are spelt, computed once per distinct word."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t

from mcx._ext.characters cimport (
    DIGIT, EMOJI, FLAG, IDEOGRAPH, LOWER, MARK, UPPER, facts, put_utf8, take_utf8,
)
from mcx._ext.tables cimport (
    LOOKAHEAD, Strings, StringTable, add_string, id_of, prefetch_key, string_at, string_key, string_length,
)

import numpy as np

KINDS = ("word", "number", "emoji", "punctuation")
cdef enum:
    WORD_KIND, NUMBER_KIND, EMOJI_KIND, PUNCTUATION_KIND


cdef inline bint is_plain_lower(const uint8_t* text, int64_t length) noexcept nogil:
    cdef int64_t at
    for at in range(length):
        if text[at] >= 128 or c"A" <= text[at] <= c"Z":
            return False
    return True


def fold_case(StringTable words):
    """Return the distinct lower-case forms, and each word's id among them."""
    cdef StringTable folded = StringTable(room=len(words))
    cdef Strings* table = &words.strings
    cdef const uint64_t[::1] keys = words.keys()
    cdef const uint8_t* text
    cdef int32_t word
    cdef int64_t at, size, length, longest = 0
    for word in range(table.index.count):
        longest = max(longest, string_length(table, word))
    cdef uint8_t[::1] spelling = np.empty(2 * longest + 1, dtype=np.uint8)  # a lower case can take more bytes
    result = np.empty(len(words), dtype=np.int32)
    cdef int32_t[::1] ids = result
    with nogil:
        for word in range(table.index.count):
            if word + LOOKAHEAD < table.index.count:
                prefetch_key(&folded.strings.index, keys[word + LOOKAHEAD])
            text, length = string_at(table, word), string_length(table, word)
            if is_plain_lower(text, length):
                ids[word] = id_of(&folded.strings, text, length, keys[word], True)
                continue
            at = size = 0
            while at < length:
                size += put_utf8(&spelling[size], facts(take_utf8(text, &at)) >> 8)
            ids[word] = add_string(&folded.strings, &spelling[0], size)
    return folded, result


cdef int kind_of(const uint8_t* text, int64_t length) except -1 nogil:
    cdef int64_t at = 0
    cdef int kind, result = PUNCTUATION_KIND
    if length > 1 and (text[0] == c":" or text[0] == c";") and text[1] != text[0]:
        return EMOJI_KIND
    while at < length:
        kind = facts(take_utf8(text, &at)) & 0xFF
        if kind == LOWER or kind == UPPER or kind == IDEOGRAPH:
            return WORD_KIND
        if kind == EMOJI or kind == FLAG:
            return EMOJI_KIND
        if kind == DIGIT:
            result = NUMBER_KIND
    return result


def kinds(StringTable words):
    """Return each word's index into KINDS."""
    result = np.empty(len(words), dtype=np.uint8)
    cdef uint8_t[::1] kind = result
    cdef int32_t word
    with nogil:
        for word in range(words.strings.index.count):
            kind[word] = kind_of(string_at(&words.strings, word), string_length(&words.strings, word))
    return result


def with_triple_letters(StringTable words):
    """Return the ids of the words that have one ASCII letter three times running, in either case."""
    result = np.zeros(len(words), dtype=np.uint8)
    cdef uint8_t[::1] found = result
    cdef const uint8_t* text
    cdef uint8_t letter
    cdef int32_t word
    cdef int64_t at
    with nogil:
        for word in range(words.strings.index.count):
            text = string_at(&words.strings, word)
            for at in range(2, string_length(&words.strings, word)):
                letter = text[at] | 32  # this bit makes a capital small
                found[word] |= c"a" <= letter <= c"z" and letter == text[at - 1] | 32 and letter == text[at - 2] | 32
    return np.flatnonzero(result).astype(np.int32)


def affixes(StringTable words, int letters):
    """Return a key for each word's first `letters` characters, or its last ones if `letters` is negative."""
    result = np.empty(len(words), dtype=np.uint64)
    cdef uint64_t[::1] keys = result
    cdef const uint8_t* text
    cdef int32_t word, taken
    cdef int64_t start, stop, length
    with nogil:
        for word in range(words.strings.index.count):
            text, length = string_at(&words.strings, word), string_length(&words.strings, word)
            start = stop = 0 if letters > 0 else length
            taken = 0
            while taken < letters and stop < length:
                take_utf8(text, &stop)
                taken += 1
            while taken < -letters and start > 0:
                start -= 1
                taken += text[start] & 0xC0 != 0x80
            keys[word] = string_key(text + start, stop - start)
    return result


def shapes(StringTable words):
    """Return a key for each word's first runs of capitals, small letters, digits and symbols."""
    result = np.empty(len(words), dtype=np.uint64)
    cdef uint64_t[::1] keys = result
    cdef uint64_t key
    cdef uint32_t kind
    cdef int32_t word
    cdef int64_t at
    with nogil:
        for word in range(words.strings.index.count):
            at, key = 0, 0xFF
            while at < string_length(&words.strings, word) and key < 1ULL << 32:
                kind = facts(take_utf8(string_at(&words.strings, word), &at)) & 0xFF
                if kind != MARK and kind != key & 0xFF:
                    key = key << 8 | kind
            keys[word] = key
    return result


def add_spans(StringTable phrases, const int32_t[::1] codes, const int64_t[:, ::1] spans):
    """Return the id in `phrases` of each span of code points, giving new ones the next ids."""
    cdef int64_t row, at, size, longest = 0
    for row in range(spans.shape[0]):
        if not 0 <= spans[row, 0] <= spans[row, 1] <= codes.shape[0]:
            raise IndexError(f"span {row} lies outside the text")
        longest = max(longest, spans[row, 1] - spans[row, 0])
    cdef uint8_t[::1] spelling = np.empty(4 * longest + 1, dtype=np.uint8)
    result = np.empty(spans.shape[0], dtype=np.int32)
    cdef int32_t[::1] ids = result
    with nogil:
        for row in range(spans.shape[0]):
            size = 0
            for at in range(spans[row, 0], spans[row, 1]):
                size += put_utf8(&spelling[size], codes[at])
            ids[row] = add_string(&phrases.strings, &spelling[0], size)
    return result
