"""Read the words of a rating scale, such as "Strongly disagree" or "Not at all likely"."""

import re
from functools import lru_cache

_HIGH = (
    "satisfied|agree|likely|happy|good|easy|helpful|useful|pleased|positive|well|effective|clear|friendly|"
    "important|interested|confident|responsive|valuable|comfortable|professional|favou?rable|like|liked|true"
)
_LOW = rf"(?:un|dis|in)(?:{_HIGH})|bad|badly|poor|poorly|difficult|hard|negative|disappointed"
_STRONG = "very|extremely|strongly|completely|totally|highly|entirely|definitely|absolutely"
_MILD = "somewhat|slightly|fairly|moderately|quite|mostly|rather|partly|partially|tend to|a little"
_SUBJECT = "(?:i am |i )?"
# From 1 to 5. The first that fits decides.
_LEVELS = {
    1: rf"(?:{_STRONG}) (?:{_LOW})|(?:{_LOW}) (?:{_STRONG})|not at all \w+|not \w+ at all|terrible|awful|horrible|"
    r"definitely (?:not|no|would not)|far below average|much worse(?: than expected)?|never",
    3: r"neither \w+,? n?or \w+|neutral|undecided|unsure|not sure|average|fair|ok|okay|mixed|acceptable|"
    r"satisfactory|might or might not|about the same|(?:as expected|met expectations)|sometimes",
    2: rf"(?:(?:{_MILD}) )?(?:{_LOW})|(?:not|do not|don't) (?:so |very |too |that )?(?:{_HIGH})|below average|"
    r"probably (?:not|no|would not)|worse(?: than expected)?|below expectations|rarely|unsatisfactory",
    5: rf"(?:{_STRONG}) (?:{_HIGH})|(?:{_HIGH}) (?:{_STRONG})|excellent|outstanding|exceptional|superb|"
    r"definitely(?: yes| would)?|far above average|much better(?: than expected)?|always",
    4: rf"(?:(?:{_MILD}) )?(?:{_HIGH})|great|above average|probably(?: yes| would)?|better(?: than expected)?|"
    r"exceeded expectations|often|usually",
}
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
    """From 1 to 5, where no is 1 and yes is 5."""
    if len(text) > 60:
        return None
    if (answer := yes_or_no(text)) is not None:
        return 1 + 4 * answer
    words = _tidy(text)
    if (number := re.sub(" stars?$", "", words)) in _NUMBERS:
        return 1.0 + _NUMBERS.index(number)
    fitting = (level for level, pattern in _LEVELS.items() if re.fullmatch(f"{_SUBJECT}(?:{pattern})", words))
    return next(map(float, fitting), None)


def _tidy(text: str) -> str:
    return " ".join(text.casefold().replace("’", "'").replace("_", " ").split()).rstrip(".!")
