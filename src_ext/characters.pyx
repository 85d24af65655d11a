"""The kinds of character that the tokeniser tells apart."""

from libc.stdlib cimport calloc

import unicodedata

# Scripts in which one character is a token: those written without spaces, and Korean syllables.
UNSPACED_SCRIPTS = ("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "HALFWIDTH KATAKANA", "HANGUL SYLLABLE",
                    "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN", "YI ")
SPECIAL = {
    **dict.fromkeys("\n\v\f\x85\u2028", NEWLINE),
    **dict.fromkeys("\u2029", PARAGRAPH),
    **dict.fromkeys("\u200c\u200d\xad", MARK),
    **dict.fromkeys("'\u2018\u2019\u02bc`\xb4", APOSTROPHE),
    **dict.fromkeys('"\u201c\u201d\u201e\xab\xbb', QUOTE),
    **dict.fromkeys(".!?\u2026\u3002\uff01\uff1f\uff61\u061f\u06d4\u0964", TERMINAL),
    **dict.fromkeys("\ufffd", SYMBOL),
}

known = <uint32_t*>calloc(0x110000, sizeof(uint32_t))
if known == NULL:
    raise MemoryError


cdef uint32_t learn(uint32_t code) except 0 with gil:
    character = chr(code)
    known[code] = <uint32_t>ord(character.lower()[0]) << 8 | <uint32_t>kind_of(character, code)
    return known[code]


cdef int kind_of(str character, uint32_t code) except -1:
    if character in SPECIAL:
        return SPECIAL[character]
    if 0x1F1E6 <= code <= 0x1F1FF:
        return FLAG
    category = unicodedata.category(character)
    if category[0] == "M" or 0x1F3FB <= code <= 0x1F3FF or 0xE0020 <= code <= 0xE007F:  # skin tones, tags
        return MARK
    if category[0] == "Z" or category in ("Cc", "Cf"):
        return SPACE
    if category[0] == "L":
        if unicodedata.name(character, "").startswith(UNSPACED_SCRIPTS):
            return IDEOGRAPH
        return UPPER if category in ("Lu", "Lt") else LOWER
    if category[0] == "N":
        return DIGIT
    if (category == "So" and code >= 0x2190) or 0x1F000 <= code <= 0x1FAFF:  # newer emoji are unassigned
        return EMOJI
    return CLOSER if category == "Pe" else SYMBOL
