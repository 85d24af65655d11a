"""Cut texts into tokens and sentences, keeping each token's place in the original.

Each text takes three passes: resolve HTML and garbled marks and find each character's kind, cut, and number the words.
Every look ahead is bounded, so time is linear in the text.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from mcx._ext.characters cimport (
    APOSTROPHE, CLOSER, DIGIT, EMOJI, FLAG, IDEOGRAPH, LOWER, MARK, NEWLINE, PARAGRAPH, QUOTE, SPACE,
    TERMINAL, UPPER, facts, in_word, put_utf8,
)
from mcx._ext.ordered_set cimport lowest_bit
from mcx._ext.tables cimport (
    SHORT, Index, Slot, Strings, StringTable, add_string, find_keyed, find_string, home, likely_entry, load_big,
    load_little, prefetch, prefetch_key, string_at, string_key,
)

from html.entities import name2codepoint

import numpy as np

cdef extern from "Python.h":
    uint32_t* PyUnicode_AsUCS4(object text, uint32_t* buffer, Py_ssize_t size, int copy_null) except NULL

cpdef enum:
    MAX_SENTENCE = 200  # tokens; a longer sentence is cut

cdef enum:
    PADDING = 16  # spaces after a text, so that short look-aheads need no bounds test
    STRIDE = 128
    GROUP = 64  # tokens that are looked up together, so that their cache misses overlap
    BATCH = 32768  # characters that are read from Python at a time
    LONGEST_TAG = 500
    JOINER = 0x200D
    SOFT_HYPHEN = 0xAD
    LONGEST_GARBLE = 12

cdef enum Ending:  # what the tokens so far say about a sentence break before the next one
    OPEN, IF_CAPITAL, CLOSED

ENTITIES = {**name2codepoint, "apos": 39}
cdef StringTable entity_names = StringTable(list(ENTITIES))
cdef uint32_t[::1] entity_codes = np.array(list(ENTITIES.values()), dtype=np.uint32)
cdef StringTable block_tags = StringTable("br p div li ul ol hr tr td table h1 h2 h3 h4 blockquote".split())
cdef StringTable inline_tags = StringTable("a b i u em strong span font img sub sup small input".split())
cdef StringTable clitics = StringTable("s m d re ve ll".split())
cdef StringTable url_starts = StringTable("http:// https:/ www.".split())
TITLES = "mr mrs ms dr prof st vs".split()  # these never end a sentence, and the other abbreviations may
cdef int N_TITLES = len(TITLES)
cdef StringTable abbreviations = StringTable(TITLES + "etc approx ca inc ltd oz lb lbs ft jr vol bzw usw".split())
# Typographic marks whose UTF-8 was read in another encoding, once or twice, and apostrophes that stayed escaped.
GARBLED = {
    mark.encode().decode(encoding, "ignore"): mark
    for encoding in ("cp1252", "latin-1", "mac_roman", "cp437")
    for mark in "‘’“”…–—"
}
GARBLED |= {"’".encode().decode("cp1252").encode().decode("cp1252"): "’", "â€\x9d": "”"}
GARBLED |= dict.fromkeys(["\\'", "\\\\'", "\\u2019", "&amp;#39;", "&amp;#039;", "&amp;apos;"], "'")
cdef StringTable garbles = StringTable(list(GARBLED))
cdef uint32_t[::1] garble_codes = np.array(list(map(ord, GARBLED.values())), dtype=np.uint32)
cdef uint8_t[256] may_start_garble  # by a character's low byte
for garble in GARBLED:
    may_start_garble[ord(garble[0]) & 0xFF] = True
cdef uint8_t[128] ascii_kinds = [facts(code) & 0xFF for code in range(128)]
# Between a word and a space, each of these is a token that needs no thought; the final ones if sentences do not matter.
cdef uint8_t[129] inner_marks = [chr(code) in ",;:)" for code in range(129)]
cdef uint8_t[129] inner_and_final_marks = [chr(code) in ",;:).!?" for code in range(129)]


cdef struct Text:  # one text with its markup resolved
    uint32_t* codes
    uint8_t* ascii  # the code, or 128 where it is not ASCII
    uint8_t* kinds
    uint8_t* word_ends  # a bit for each character that continues no word, though the one before it does
    int32_t* places  # where each character starts in the original; one more for the end
    int32_t length
    bint is_shifted  # whether markup has made any of `places` differ from its index


cdef struct Output:
    Strings* words
    const uint8_t* plain_marks  # by `Text.ascii`
    uint8_t* spelling  # scratch
    int32_t* ids
    int32_t* starts
    int32_t* ends
    int64_t* sentence_starts
    int64_t* line_starts  # those inside a sentence
    int64_t tokens
    int64_t sentences
    int64_t lines


cdef inline uint32_t lowered(uint32_t code) noexcept nogil:
    return code + 32 if c"A" <= code <= c"Z" else code


cdef int32_t listed(Strings* table, const uint32_t* codes, int64_t count, bint fold) noexcept nogil:
    """The id in `table` of a short ASCII string, or -1."""
    cdef uint8_t name[12]
    cdef int64_t i
    if count > 12:
        return -1
    for i in range(count):
        if codes[i] >= 128:
            return -1
        name[i] = lowered(codes[i]) if fold else codes[i]
    return find_string(table, name, count)


cdef inline int64_t name_end(const uint32_t* raw, int64_t at, int64_t end) noexcept nogil:
    end = min(end, at + 12)
    while at < end and (c"a" <= lowered(raw[at]) <= c"z" or c"0" <= raw[at] <= c"9"):
        at += 1
    return at


cdef int64_t read_entity(const uint32_t* raw, int64_t at, int64_t end, uint32_t* code) noexcept nogil:
    """Read `name;`, `#39;` or `#x27;` into `code`. Returns the place after it, or 0 if there is none."""
    cdef bint numeric = at < end and raw[at] == c"#"
    cdef int64_t i, digit, base = 10, value = 0, stop = name_end(raw, at + numeric, end)
    if stop == end or raw[stop] != c";":
        return 0
    if numeric:
        at += 1
        if lowered(raw[at]) == c"x":
            base, at = 16, at + 1
        for i in range(at, stop):
            digit = raw[i] - 48 if raw[i] <= c"9" else lowered(raw[i]) - 87
            if digit >= base:
                return 0
            value = value * base + digit
    else:
        i = listed(&entity_names.strings, raw + at, stop - at, False)
        value = entity_codes[i] if i >= 0 else 0
    if not 0 < value <= 0x10FFFF:
        return 0
    code[0] = value
    return stop + 1


cdef int64_t read_tag(const uint32_t* raw, int64_t at, int64_t end, uint32_t* code) noexcept nogil:
    """Read a common HTML tag, after its `<`, as white space. Returns the place after it, or 0."""
    if at < end and raw[at] == c"/":
        at += 1
    cdef int64_t stop = name_end(raw, at, end)
    cdef bint block = listed(&block_tags.strings, raw + at, stop - at, True) >= 0
    cdef bint words = False, attributes = False
    if not block and listed(&inline_tags.strings, raw + at, stop - at, True) < 0:
        return 0
    for at in range(stop, min(end, stop + LONGEST_TAG)):
        if raw[at] == c"<" or (raw[at] == c">" and words and not attributes):  # as in "<i love it>"
            return 0
        if raw[at] == c">":
            code[0] = 0x2029 if block else 32
            return at + 1
        attributes |= raw[at] == c"="
        words |= raw[at] != c" " and raw[at] != c"/"
    return 0


cdef int64_t read_garble(const uint32_t* raw, int64_t at, int64_t end, uint32_t* code) noexcept nogil:
    """Read the longest garbled mark that starts at `at` into `code`. Returns the place after it, or 0."""
    cdef uint8_t[4 * LONGEST_GARBLE] spelling
    cdef int64_t i, size = 0, after = 0
    cdef int32_t found
    for i in range(at, min(end, at + LONGEST_GARBLE)):
        size += put_utf8(spelling + size, raw[i])
        found = find_string(&garbles.strings, spelling, size)
        if found >= 0:
            code[0], after = garble_codes[found], i + 1
    return after


cdef inline int64_t read_markup(const uint32_t* raw, int64_t at, int64_t end, uint32_t* code) noexcept nogil:
    """Read whatever at `at` stands for another character into `code`. Returns the place after it, or 0."""
    cdef int64_t after = read_garble(raw, at, end, code) if may_start_garble[raw[at] & 0xFF] else 0
    if after:
        return after
    if raw[at] == 0xFFFD and 0 < at < end - 1 and lowered(raw[at - 1]) == c"n" and lowered(raw[at + 1]) == c"t":
        code[0] = c"'"  # an apostrophe that could not be decoded
        return at + 1
    if raw[at] == c"&":
        return read_entity(raw, at + 1, end, code)
    return read_tag(raw, at + 1, end, code) if raw[at] == c"<" else 0


cdef inline bint copy_plain(const uint32_t* raw, int32_t at, int64_t size, Text* text, int64_t to) noexcept nogil:
    """Take characters in bulk if they are ASCII with no markup. These loops compile to vector code."""
    cdef const uint32_t* codes = raw + at
    cdef uint32_t bits = 0
    cdef uint8_t markup = 0
    cdef int32_t* places = text.places + to
    cdef uint8_t* ascii = text.ascii + to
    cdef uint8_t* kinds = text.kinds + to
    cdef int32_t i, count = size
    for i in range(count):
        bits |= codes[i]
        ascii[i] = codes[i]
    for i in range(count):
        markup |= (ascii[i] == c"&") | (ascii[i] == c"<") | (ascii[i] == c"\\")
    if bits >= 128 or markup:
        return False
    memcpy(text.codes + to, codes, size * sizeof(uint32_t))
    for i in range(count):
        places[i] = at + i
    for i in range(count):
        kinds[i] = ascii_kinds[ascii[i]]
    return True


cdef inline uint64_t not_in_word(const uint8_t* kinds) noexcept nogil:
    """Eight bytes: 4 where a character continues no word. Those that do have kinds 4 to 7, so two bits tell."""
    cdef uint64_t eight = load_little(kinds)
    return (~eight | eight >> 1) & 0x0404040404040404ULL


cdef int resolve(const uint32_t* raw, int64_t end, Text* text) except -1 nogil:
    cdef int64_t at = 0, after, size, count = 0
    cdef uint32_t code, markup = 0
    while at < end:
        size = min(STRIDE, end - at)
        if copy_plain(raw, at, size, text, count):
            at, count = at + size, count + size
            continue
        for _ in range(STRIDE):
            text.places[count] = at
            after = read_markup(raw, at, end, &markup)
            code, at = markup if after else raw[at], after if after else at + 1
            text.codes[count], text.ascii[count], text.kinds[count] = code, min(code, 128), facts(code) & 0xFF
            count += 1
            if at == end:
                break
    text.length, text.places[count], text.is_shifted = count, end, count < end
    for at in range(count, count + PADDING):
        text.codes[at], text.ascii[at], text.kinds[at] = 32, 32, SPACE
    cdef uint8_t* word_ends = text.word_ends
    cdef uint64_t gaps = 0xFFFF  # the characters that continue no word: these eight, and below them the last eight
    cdef const uint8_t* kinds = text.kinds
    for at in range((count + PADDING) // 8):  # the product gathers one bit of each byte in the top byte
        gaps = ((not_in_word(kinds + 8 * at) >> 2) * 0x0102040810204080ULL >> 56) << 8 | gaps >> 8
        word_ends[at] = gaps >> 8 & ~(gaps >> 7)
    return 0


cdef inline int word_run(const uint8_t* kinds) noexcept nogil:
    """How many of the next eight characters continue a word."""
    cdef uint64_t others = not_in_word(kinds)
    return lowest_bit(others) >> 3 if others else 8


cdef inline int32_t word_end(const Text* text, int32_t at) noexcept nogil:
    cdef uint32_t code
    cdef int run
    while True:
        run = word_run(text.kinds + at)
        at += run
        if run == 8:
            continue
        code = text.codes[at]
        if not (text.kinds[at - 1] == DIGIT and text.kinds[at + 1] == DIGIT):
            return at
        if not (code == c"." or code == c"," or code == c":"):  # 4.5, 1,000 and 10:30 are one token
            return at
        at += 1


cdef int32_t url_end(const Text* text, int32_t start, int32_t stop) noexcept nogil:
    """The end of the web address that begins with the word start:stop, or `stop` if none does."""
    cdef int32_t prefix = 4 if stop - start == 3 else 7
    cdef int32_t at = start + prefix
    if listed(&url_starts.strings, text.codes + start, prefix, True) < 0:
        return stop
    while text.kinds[at] > PARAGRAPH and text.codes[at] < 128:
        at += 1
    while at > stop and not in_word(text.kinds[at - 1]):
        at -= 1
    return at


cdef inline int32_t negation_end(const Text* text, int32_t at) noexcept nogil:
    """After a word, the end of a following `'t` or ` 't` that makes its last letter `n't`; or 0."""
    cdef int32_t mark = at + (text.codes[at] == c" ")
    if text.kinds[mark] != APOSTROPHE or lowered(text.codes[at - 1]) != c"n":
        return 0
    return mark + 2 if lowered(text.codes[mark + 1]) == c"t" and not in_word(text.kinds[mark + 2]) else 0


cdef int32_t symbol_end(const Text* text, int32_t start) noexcept nogil:
    """The end of a token that is no run of letters and digits."""
    cdef uint32_t code = text.codes[start], mouth
    cdef uint8_t kind = text.kinds[start]
    cdef int32_t at = start + 1
    if kind == IDEOGRAPH or kind == EMOJI or kind == FLAG:
        at += kind == FLAG and text.kinds[at] == FLAG
        while text.kinds[at] == MARK or (text.kinds[at] == kind == EMOJI and text.codes[at - 1] == JOINER):
            at += 1
        return at
    if kind == APOSTROPHE:
        while in_word(text.kinds[at]) and at < start + 4:
            at += 1
        return at if listed(&clitics.strings, text.codes + start + 1, at - start - 1, True) >= 0 else start + 1
    if code == c":" or code == c";":
        at += text.codes[at] == c"-"
        mouth = text.codes[at]
        if (mouth == c")" or mouth == c"(" or mouth == c"D") and not in_word(text.kinds[at + 1]):
            return at + 1
    at = start + 1
    while text.codes[at] == code and at < text.length and kind != QUOTE:
        at += 1
    return at


cdef int32_t spell(const Text* text, int32_t start, int32_t stop, Output* out) except -1 nogil:
    """Number a token. Quotes are spelt plainly, emoji without modifiers, and runs with three marks at most.

    Soft hyphens are left out.
    """
    cdef uint8_t kind = text.kinds[start]
    cdef bint word = kind <= IDEOGRAPH
    cdef int32_t i
    cdef int64_t size = 0
    if word and 3 <= stop - start <= 4 and text.kinds[stop - 2] == APOSTROPHE:
        return add_string(out.words, b"n't", 3)
    if kind == QUOTE or kind == APOSTROPHE:
        text.codes[start] = c'"' if kind == QUOTE else c"'"
    for i in range(start, stop if word or kind == EMOJI else min(stop, start + 3)):
        if (word and text.codes[i] != SOFT_HYPHEN) or text.kinds[i] != MARK:
            size += put_utf8(out.spelling + size, text.codes[i])
    return add_string(out.words, out.spelling, size)


cdef int number(const Text* text, int64_t first, Output* out) except -1 nogil:
    """Give ids, and places in the original, to the tokens from `first` on.

    Most tokens are known words that are spelt as they stand in `text.ascii`. No other can match there: the
    byte 128 alone is not UTF-8, and a spelling that `spell` would change is never in the table.
    """
    cdef uint64_t[GROUP] keys
    cdef int32_t[GROUP] later
    cdef const uint8_t* ascii = text.ascii
    cdef const Index* index = &out.words.index
    cdef const Slot* slot
    cdef int32_t* ids
    cdef int32_t* starts
    cdef int32_t* stops
    cdef int64_t i, at, count, length, n_later
    while first < out.tokens:
        count, ids = min(GROUP, out.tokens - first), out.ids + first
        starts, stops, n_later = out.starts + first, out.ends + first, 0
        # A short word in its home slot takes no branch. The others, with 0 for a long word's key, are set aside.
        for i in range(count):
            length = min(stops[i] - starts[i], SHORT + 1)
            keys[i] = (load_big(ascii + starts[i]) >> (64 - 8 * length) | 1ULL << (8 * length & 63)) * (length <= SHORT)
            prefetch_key(index, keys[i])
        for i in range(count):
            slot = index.slots + home(index, keys[i])
            ids[i], later[n_later] = slot.number - 1, i
            n_later += (slot.key != keys[i]) | (keys[i] == 0)
        for at in range(n_later):
            i = later[at]
            keys[i] = keys[i] or string_key(ascii + starts[i], stops[i] - starts[i])
            prefetch_key(index, keys[i])
        for at in range(n_later):  # a long word is confirmed by its bytes
            prefetch(string_at(out.words, likely_entry(out.words, keys[later[at]])))
        for at in range(n_later):
            i = later[at]
            ids[i] = find_keyed(out.words, ascii + starts[i], stops[i] - starts[i], keys[i])
            if ids[i] < 0:
                ids[i] = spell(text, starts[i], stops[i], out)
        if text.is_shifted:
            for i in range(count):
                starts[i], stops[i] = text.places[starts[i]], text.places[stops[i]]
        first += count
    return 0


cdef inline void emit(int32_t start, int32_t stop, Output* out) noexcept nogil:
    out.starts[out.tokens], out.ends[out.tokens] = start, stop
    out.tokens += 1


cdef Ending ending_after(const Text* text, int32_t previous, int32_t start, int32_t stop) noexcept nogil:
    """Judge the terminal mark start:stop. `previous` is where the token before it starts."""
    cdef int32_t size = start - previous
    if text.codes[start] == 0x2026:
        return IF_CAPITAL
    if text.codes[start] != c".":
        return CLOSED
    if size == 1 and LOWER <= text.kinds[previous] <= UPPER and stop == start + 1:  # an initial
        return OPEN
    cdef int32_t short_form = listed(&abbreviations.strings, text.codes + previous, size, True) if size <= 6 else -1
    if 0 <= short_form < N_TITLES:
        return OPEN
    if stop > start + 1 or in_word(text.kinds[stop]):
        return IF_CAPITAL
    return IF_CAPITAL if short_form >= 0 else CLOSED


cdef inline bint trails(const Text* text, int32_t start, int32_t stop, bint attached) noexcept nogil:
    """Whether a token after a full stop still belongs to that sentence."""
    cdef uint8_t kind = text.kinds[start]
    if kind == QUOTE or kind == APOSTROPHE:
        return attached
    if text.codes[start] == c":" or text.codes[start] == c";":
        return stop > start + 1
    return kind == TERMINAL or kind == CLOSER or kind == EMOJI


cdef inline int32_t cut_plain_words(const Text* text, int32_t at, int64_t limit, Output* out) noexcept nogil:
    """The commonest case, in a loop of its own: words between single spaces, each perhaps with a plain mark after it.

    `at` ends a token, and so does the result. The bitmap of word ends spares each word the wait for the one before it.
    """
    cdef const uint8_t* kinds = text.kinds
    cdef const uint8_t* ascii = text.ascii
    cdef const uint8_t* plain_marks = out.plain_marks
    cdef int32_t* starts = out.starts
    cdef int32_t* ends = out.ends
    cdef int64_t count = out.tokens, base = (at + 1) & ~63
    cdef uint64_t stops = load_little(text.word_ends + (base >> 3)) >> ((at + 1) & 63) << ((at + 1) & 63)
    cdef int32_t stop, marked
    if ascii[at] != c" ":
        return at
    while count + 1 < limit and LOWER <= kinds[at + 1] <= DIGIT:
        while stops == 0:
            base += 64
            stops = load_little(text.word_ends + (base >> 3))
        stop = base + lowest_bit(stops)
        marked = plain_marks[ascii[stop]]
        if (ascii[stop + marked] != c" ") | (kinds[stop + 1] == APOSTROPHE):
            break
        starts[count], ends[count] = at + 1, stop
        starts[count + 1], ends[count + 1] = stop, stop + 1  # always written, so that there is no branch
        at, count, stops = stop + marked, count + 1 + marked, stops & (stops - 1)
    out.tokens = count
    return at


cdef void cut(const Text* text, Output* out) noexcept nogil:
    cdef int32_t at = 0, stop, previous = 0, previous_stop = 0, negation, lines
    cdef int64_t sentence_start = out.tokens
    cdef uint8_t kind
    cdef Ending ending = OPEN
    cdef bint breaks
    while True:
        if ending == OPEN and previous_stop:
            at = cut_plain_words(text, at, sentence_start + MAX_SENTENCE, out)
            if at != previous_stop:
                previous, previous_stop = out.starts[out.tokens - 1], at
        lines = 0
        at += text.codes[at] == c" "
        while text.kinds[at] <= MARK and at < text.length:  # a mark with no letter before it is skipped
            lines += (text.kinds[at] == NEWLINE) + 2 * (text.kinds[at] == PARAGRAPH)
            at += 1
        if at >= text.length:
            return
        kind, negation = text.kinds[at], 0
        if kind <= DIGIT:
            stop = word_end(text, at)
            if (text.kinds[stop] != SPACE) & (text.kinds[stop + 1] != SPACE) and 3 <= stop - at <= 5:
                stop = url_end(text, at, stop)
            negation = negation_end(text, stop)
        else:
            stop = symbol_end(text, at)

        breaks = previous_stop == 0 or lines > 1 or (lines == 1 and kind != LOWER)
        if ending != OPEN and not trails(text, at, stop, at == previous_stop):
            breaks |= ending == CLOSED or kind == UPPER
            ending = OPEN
        if breaks or out.tokens - sentence_start + (negation > 0) >= MAX_SENTENCE:
            sentence_start = out.sentence_starts[out.sentences] = out.tokens
            out.sentences += 1
            ending = OPEN
        elif lines:
            out.line_starts[out.lines] = out.tokens
            out.lines += 1

        if negation:
            if stop - 1 > at:
                emit(at, stop - 1, out)
            at, stop = stop - 1, negation
        emit(at, stop, out)
        if kind == TERMINAL and ending != CLOSED:
            ending = ending_after(text, previous, at, stop)
        previous, previous_stop, at = at, stop, stop


def tokenize(list texts, const int64_t[::1] lengths, bint offsets):
    """Return the distinct words; each token's word id, start and end; the first token of each sentence, of
    each line that goes on with a sentence, and of each text.

    Without `offsets`, the starts and ends come back empty, and the sentences are cut anywhere.
    """
    cdef Py_ssize_t i, at, first, last = 0, count = lengths.shape[0], total = np.sum(lengths) + 1
    cdef Py_ssize_t longest = np.max(lengths, initial=0) + PADDING
    cdef uint32_t[::1] raw = np.empty(min(total, BATCH) + longest, dtype=np.uint32)
    cdef uint32_t[::1] codes = np.empty(longest, dtype=np.uint32)
    cdef uint8_t[::1] ascii = np.empty(longest, dtype=np.uint8), kinds = np.empty(longest, dtype=np.uint8)
    cdef uint8_t[::1] spelling = np.empty(4 * longest, dtype=np.uint8)
    cdef uint8_t[::1] word_ends = np.zeros(longest // 8 + 8, dtype=np.uint8)
    cdef int32_t[::1] places = np.empty(longest, dtype=np.int32)
    cdef Text text = Text(&codes[0], &ascii[0], &kinds[0], &word_ends[0], &places[0], 0, False)

    # There is room for one token a character. Memory that is never written costs nothing, and is given back.
    cdef StringTable words = StringTable(room=min(total // 64, 60_000))
    results = [np.empty(total, dtype=dtype) for dtype in (np.int32, np.int32, np.int32, np.int64, np.int64)]
    cdef int32_t[::1] ids = results[0], starts = results[1], ends = results[2]
    cdef int64_t[::1] sentence_starts = results[3], line_starts = results[4]
    cdef int64_t[::1] text_starts = np.empty(count, dtype=np.int64)
    cdef const uint8_t* marks = inner_and_final_marks
    if offsets:
        marks = inner_marks
    cdef Output out = Output(
        &words.strings, marks, &spelling[0],
        &ids[0], &starts[0], &ends[0], &sentence_starts[0], &line_starts[0], 0, 0, 0,
    )
    while last < count:
        first, at = last, 0
        while last < count and at < BATCH:
            PyUnicode_AsUCS4(texts[last], &raw[at], lengths[last], 0)
            at, last = at + lengths[last], last + 1
        with nogil:
            at = 0
            for i in range(first, last):
                text_starts[i] = out.tokens
                if not offsets:  # each text writes over the last one's, which spares fresh memory
                    out.starts, out.ends = &starts[0] - out.tokens, &ends[0] - out.tokens
                resolve(&raw[at], lengths[i], &text)
                cut(&text, &out)
                number(&text, text_starts[i], &out)
                at += lengths[i]
    sizes = out.tokens, out.tokens * offsets, out.tokens * offsets, out.sentences, out.lines
    for result, size in zip(results, sizes):
        result.resize(size, refcheck=False)
    return (words, *results, np.asarray(text_starts))
