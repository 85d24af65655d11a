"""The tokeniser, written with regular expressions over a string of character kinds."""

import re
import unicodedata
from html.entities import name2codepoint

BLOCK = "br p div li ul ol hr tr td table h1 h2 h3 h4 blockquote".split()
INLINE = "a b i u em strong span font img sub sup small input".split()
UNSPACED = ("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "HALFWIDTH KATAKANA", "HANGUL SYLLABLE")
UNSPACED += ("THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN", "YI ")
LISTED = {
    "\n": "\n\v\f\x85\u2028",
    "¶": "\u2029",
    "m": "\u200c\u200d\xad",
    "'": "'‘’ʼ`´",
    '"': '"“”„«»',
    ".": ".!?…。！？｡؟۔।",
    "#": "\ufffd",
}
GARBLED = {
    mark.encode().decode(encoding, "ignore"): mark
    for encoding in ("cp1252", "latin-1", "mac_roman", "cp437")
    for mark in "‘’“”…–—"
} | {"Ã¢â‚¬â„¢": "’", "â€\x9d": "”"}
GARBLED |= dict.fromkeys([r"\'", r"\\'", r"\u2019", "&amp;#39;", "&amp;#039;", "&amp;apos;"], "'")
WORD = "maA9"
MAX_SENTENCE = 200


def kind(character):
    """m: mark, a: small, A: capital, 9: digit, 字: unspaced, e: emoji, f: half a flag, #: other symbol."""
    code, category = ord(character), unicodedata.category(character)
    for name, members in LISTED.items():
        if character in members:
            return name
    if 0x1F1E6 <= code <= 0x1F1FF:
        return "f"
    if category[0] == "M" or 0x1F3FB <= code <= 0x1F3FF or 0xE0020 <= code <= 0xE007F:
        return "m"
    if category[0] == "L" and unicodedata.name(character, "").startswith(UNSPACED):
        return "字"
    if category[0] in "LNZ" or category in ("Cc", "Cf"):
        return "A" if category in ("Lu", "Lt") else {"L": "a", "N": "9"}.get(category[0], " ")
    if (category == "So" and code >= 0x2190) or 0x1F000 <= code <= 0x1FAFF:
        return "e"
    return ")" if category == "Pe" else "#"


def markup_at(text, at):
    """The character that the garble, entity or tag at `at` stands for, and its end."""
    if garble := max((each for each in GARBLED if text.startswith(each, at)), key=len, default=None):
        return GARBLED[garble], at + len(garble)
    if at and ascii_lower(text[at - 1]) + text[at] + ascii_lower(text[at + 1 : at + 2]) == "n\ufffdt":
        return "'", at + 1
    if match := re.compile(r"&(#?)([A-Za-z0-9]{1,12});").match(text, at):
        name, code = match[2], 0
        if not match[1]:
            code = (name2codepoint | {"apos": 39}).get(name, 0)
        elif re.fullmatch(r"[0-9]+|[xX][0-9a-fA-F]+", name):
            code = int(name) if name.isdigit() else int(name[1:], 16)
        if 0 < code <= 0x10FFFF:
            return chr(code), match.end()
    match = re.compile(r"</?([A-Za-z0-9]{1,12}+)([^<>]{0,499})>").match(text, at)
    if match and match[1].lower() in BLOCK + INLINE and ("=" in match[2] or not match[2].strip(" /")):
        return "\u2029" if match[1].lower() in BLOCK else " ", match.end()
    return text[at], at + 1


def ascii_lower(text):
    return text.lower() if text.isascii() else text


def word_at(text, kinds, at):
    """A word's tokens, as (start, end, spelling): one, or two if it ends in n't."""
    end = at
    while kinds[end] in WORD or (text[end] in ".,:" and kinds[end - 1] == kinds[end + 1] == "9"):
        end += 1
    prefix = {3: ["www."], 4: ["http://"], 5: ["https:/"]}.get(end - at, [])
    if prefix and ascii_lower(text[at : at + len(prefix[0])]) in prefix:
        rest = re.match(r"[!-~]*", text[end:])[0]
        end += re.match(r"(.*[A-Za-z0-9])?", rest).end()
    mark = end + (text[end] == " ")
    if (
        text[end - 1] in "nN"
        and kinds[mark] == "'"
        and text[mark + 1] in "tT"
        and kinds[mark + 2] not in WORD
    ):
        verb = [(at, end - 1, text[at : end - 1])] if end - 1 > at else []
        return [*verb, (end - 1, mark + 2, "n't")]
    return [(at, end, text[at:end])]


def symbol_at(text, kinds, at):
    end = at + 1
    if kinds[at] in "字ef":
        end += kinds[at : at + 2] == "ff"
        while kinds[end] == "m" or (kinds[at] == kinds[end] == "e" and text[end - 1] == "\u200d"):
            end += 1
    elif kinds[at] == "'":
        run = re.match(f"[{WORD}]*", kinds[end:]).end()
        end += run if ascii_lower(text[end : end + run]) in ("s", "m", "d", "re", "ve", "ll") else 0
    elif (face := re.match(r"[:;]-?[()D]", text[at:])) and kinds[at + face.end()] not in WORD:
        end = at + face.end()
    elif kinds[at] != '"':
        end = at + len(text[at:]) - len(text[at:].lstrip(text[at]))
    if kinds[at] == "字":
        return [(at, end, text[at:end])]
    kept = range(at, end if kinds[at] == "e" else min(end, at + 3))
    return [(at, end, "".join(kinds[i] if kinds[i] in "'\"" else text[i] for i in kept if kinds[i] != "m"))]


def ending_after(text, kinds, previous, start, end):
    before = ascii_lower(text[previous:start])
    if text[start] != ".":
        return "if capital" if text[start] == "…" else "closed"
    if (
        kinds[previous:start] in ("a", "A") and end == start + 1
    ) or before in "mr mrs ms dr prof st vs".split():
        return None
    abbreviated = before in "etc approx ca inc ltd oz lb lbs ft jr vol bzw usw".split()
    return "if capital" if abbreviated or end > start + 1 or kinds[end] in WORD else "closed"


def sentences(original):
    """Each sentence's tokens, as (start, end, spelling)."""
    text, places = "", [0]
    while places[-1] < len(original):
        character, end = markup_at(original, places[-1])
        text += character
        places.append(end)
    text += " " * 8
    kinds = "".join(map(kind, text))

    result, previous, previous_end, ending = [], 0, 0, None
    while found := re.compile("[^ \n¶m]").search(kinds, previous_end):
        at = found.start()
        tokens = (word_at if kinds[at] in WORD else symbol_at)(text, kinds, at)
        end, gap = tokens[-1][1], kinds[previous_end:at]
        lines = gap.count("\n") + 2 * gap.count("¶")
        breaks = not result or lines > 1 or (lines == 1 and kinds[at] != "a")
        trails = kinds[at] in ".)e" or (kinds[at] in "'\"" and not gap) or (text[at] in ":;" and end > at + 1)
        if ending and not trails:
            breaks, ending = breaks or ending == "closed" or kinds[at] == "A", None
        if breaks or len(result[-1]) + (tokens[-1][2] == "n't") >= MAX_SENTENCE:
            result.append([])
            ending = None
        result[-1] += [
            (places[start], places[stop], spelling.replace("\xad", "")) for start, stop, spelling in tokens
        ]
        if kinds[at] == "." and ending != "closed":
            ending = ending_after(text, kinds, previous, at, end)
        previous, previous_end = tokens[-1][0], end
    return result
