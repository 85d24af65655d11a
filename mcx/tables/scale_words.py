"""Read the words of a rating scale, such as "Strongly disagree" or "Not at all likely"."""

import re
from functools import lru_cache

_HIGH = (
    "satisfied|agree|likely|happy|good|easy|helpful|useful|pleased|positive|well|effective|clear|friendly|"
    "important|interested|confident|responsive|valuable|comfortable|professional|favou?rable|like|liked|true"
)
_LOW = rf"(?:un|dis|in)(?:{_HIGH})|bad|badly|poor|poorly|difficult|hard|negative|disappointed"
# How far from the middle, 3, each word before a high or a low one puts it. Alone, such a word is 1 from it.
_DEGREES = {
    2.0: "extremely|strongly|completely|totally|entirely|definitely|absolutely",
    1.6: "very|highly",
    0.8: "somewhat|fairly|quite|mostly|rather|tend to",
    0.7: "moderately",
    0.6: "slightly|partly|partially|a little",
}
# From 1 to 5. The first that fits decides.
_LEVELS = [
    (
        1.0,
        r"not at all \w+|not \w+ at all|terrible|awful|horrible|worst|definitely (?:not|no|would not)|never",
    ),
    (1.0, r"far below average|much worse(?: than expected)?"),
    (
        3.0,
        r"neither \w+,? n?or \w+|neutral|undecided|unsure|not sure|average|ok|okay|mixed|acceptable|satisfactory",
    ),
    (3.0, r"might or might not|about the same|as expected|met expectations|sometimes"),
    (2.9, "fair"),
    (
        2.0,
        rf"{_LOW}|(?:not|do not|don't) (?:so |very |too |that )?(?:{_HIGH})|below (?:average|expectations)",
    ),
    (2.0, r"probably (?:not|no|would not)|worse(?: than expected)?|rarely|unsatisfactory"),
    (5.0, r"excellent|outstanding|exceptional|superb|best|definitely(?: yes| would)?|always"),
    (5.0, r"far above average|much better(?: than expected)?"),
    (4.0, rf"{_HIGH}|above average|probably(?: yes| would)?|better(?: than expected)?|exceeded expectations"),
    (4.0, "often|usually"),
    (4.4, "great"),
    *(
        (3 + sign * distance, f"(?:{degrees}) (?:{words})|(?:{words}) (?:{degrees})")
        for distance, degrees in _DEGREES.items()
        for sign, words in ((-1, _LOW), (1, _HIGH))
    ),
]
_ANSWERS = {
    0.0: r"no|n|false|not recommended|would not recommend|thumbs? ?down|👎",
    0.5: r"maybe|perhaps",
    1.0: r"yes|y|true|recommend(?:ed)?|would recommend|thumbs? ?up|👍",
}
_NUMBERS = ("one", "two", "three", "four", "five")


def yes_or_no(text: str) -> float | None:
    """1 for yes, 0 for no, and a half for maybe."""
    return next((value for value, pattern in _ANSWERS.items() if re.fullmatch(pattern, _tidy(text))), None)


@lru_cache(maxsize=1024)
def worded_rating(text: str) -> float | None:
    """From 1 to 5, in steps fine enough to order the words of one scale. No is 1, and yes is 5."""
    if len(text) > 60:
        return None
    if (answer := yes_or_no(text)) is not None:
        return 1 + 4 * answer
    words = _tidy(text)
    if (number := re.sub(" stars?$", "", words)) in _NUMBERS:
        return 1.0 + _NUMBERS.index(number)
    words = re.sub("^i (am )?", "", words)
    return next((level for level, pattern in _LEVELS if re.fullmatch(pattern, words)), None)


def _tidy(text: str) -> str:
    return " ".join(text.casefold().replace("’", "'").replace("_", " ").split()).rstrip(".!")
