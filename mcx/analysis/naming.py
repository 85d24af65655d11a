"""Decide which mentions name the same aspect."""

import html
import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import TypeAlias

Groups: TypeAlias = Mapping[str, Iterable[str]]

GENERAL = ""  # the key of opinions about nothing in particular
LONGEST_PHRASE = 60  # characters; anything longer is a clause, not a name

_MARKUP = re.compile(r"</?[A-Za-z][^<>]*>")
_WORD = re.compile(r"[^\W_](?:[^\W_]|[\u0300-\u036f\u0900-\u0dff]|[-'&./](?=[^\W_]))*")
_DETERMINER = re.compile(
    "an?|the|th(is|at|ese|ose)|my|our|your|his|her|its|it's|their|some|any|all|both|each|every|other|another|of"
)
_FILLER = re.compile(
    "it|i|me|we|us|you|he|him|she|they|them|'?em|what|which|who|there|here|mine|itself|ones?|"
    r"(every|any|some|no)?(things?|one|body)|stuff|lots?|bit|way|products?|items?|units?|devices?|purchases?|buy|[\d.,/-]+|[a-z]"
)
# To judge "sound quality" is to judge "sound". Other words before "quality" may be adjectives.
_SENSED = "sound|audio|voice|call|picture|image|photo|video|screen|display|print|food|material|fabric"
_QUALITY_OF = re.compile(f"({_SENSED})quality|qualityof(?:the)?({_SENSED})")
_IRREGULAR = {
    "knives": "knife", "shelves": "shelf", "leaves": "leaf", "halves": "half", "scarves": "scarf",
    "loaves": "loaf", "lives": "life", "children": "child", "feet": "foot", "teeth": "tooth", "mice": "mouse",
    "men": "man", "women": "woman", "lenses": "lens",
}  # fmt: skip
# A singular and its plural need only agree, so a doubtful ending goes from both: "quiche" and "quiches" give "quich".
_ENDINGS = (
    (re.compile(r"(?<=..)ies?$"), "y"),  # also makes "cookie" and "cookies" agree
    (re.compile(r"(?<=ch|sh|ss|zz)es?$|(?<=[xo])es?$"), ""),
    (re.compile(r"(?<=.u)s(es?)?$"), ""),  # "menu" and "menus", "bonus" and "bonuses"
    (re.compile(r"(?<=.[^s])s$"), ""),
)


class Namer:
    """Maps a target's text to its aspect's key and to a tidy spelling. Users' `groups` come first."""

    def __init__(self, groups: Groups | None = None) -> None:
        self.groups: dict[tuple[str, ...], str] = {}
        if groups is not None and not isinstance(groups, Mapping):
            raise TypeError("groups must map each aspect's name to a list of the words for it")
        for name, members in (groups or {}).items():
            terms = [members] if isinstance(members, str) or not isinstance(members, Iterable) else members
            if not isinstance(name, str) or not name.strip():
                raise ValueError(f"a group's name must be a word or phrase, not {name!r}")
            # A name such as "Other" is all determiners, so it can only be a label.
            for term in (*[name] * bool(_words(name)), *terms):
                if not isinstance(term, str) or not _words(term):
                    raise ValueError(f"the group {name!r} holds {term!r}, which is not a word or phrase")
                if self.groups.setdefault(_stems(_words(term)), name) != name:
                    other = self.groups[_stems(_words(term))]
                    raise ValueError(f"{term!r} is in two groups, {other!r} and {name!r}")

    def name(self, mention: str, nominal: bool) -> tuple[str, str]:
        key, spelling, stems = _parse(mention)
        if self.groups:
            # The longest phrase wins, and of equals the last, which is the head: "battery charger".
            for size in range(len(stems), 0, -1):
                for start in range(len(stems) - size, -1, -1):
                    if group := self.groups.get(stems[start : start + size]):
                        return "".join(_stems(_words(group))) or f"({group})", group
        return (key, spelling) if nominal else (GENERAL, "")


def tidy(phrase: str) -> str:
    """A short phrase without its case, markup and odd spacing."""
    if not phrase.isascii() or "&" in phrase or "<" in phrase:
        phrase = _MARKUP.sub(" ", unicodedata.normalize("NFKC", html.unescape(phrase))).replace("’", "'")
    return " ".join(phrase.lower().split())


@lru_cache(maxsize=1 << 15)
def _parse(mention: str) -> tuple[str, str, tuple[str, ...]]:
    words = _words(mention)
    stems = _stems(words)
    if not words or _FILLER.fullmatch(" ".join(words)):
        return GENERAL, "", stems
    key = "".join(stems)  # joined, so that "set up" is "setup"
    if judged := _QUALITY_OF.fullmatch(key):
        key = judged[1] or judged[2]
    return key, " ".join(words), stems


def _words(phrase: str) -> list[str]:
    words = _WORD.findall(tidy(phrase))
    while words and _DETERMINER.fullmatch(words[0]):
        del words[0]
    return words


def _stems(words: list[str]) -> tuple[str, ...]:
    return tuple(_singular(part) for word in words for part in word.removesuffix("'s").split("-"))


def _singular(word: str) -> str:
    if word == "news":  # is not "new"
        return word
    word = _IRREGULAR.get(word, word)
    for ending, replacement in _ENDINGS:
        singular, changed = ending.subn(replacement, word)
        if changed:
            return singular
    return word
