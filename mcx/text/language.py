"""Notice texts that are plainly not in the models' language."""

import re
import warnings
from collections.abc import Sequence

from mcx._errors import AdaptationWarning
from mcx.text.pieces import COMMON, PieceTable

# Words that are frequent in English reviews. Those that other languages share count for half.
_OWN = """the and it this that these they with for you my have has had but not very are were would will just
    from about after when what which than too out one its our your be been can did does doesn didn don of
    good great love loved like nice bad poor best easy works work well really quality price fast"""
_SHARED = "is to was in a i so no as on at all"
_ENGLISH = dict.fromkeys(_OWN.split(), 1.0) | dict.fromkeys(_SHARED.split(), 0.5)
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]|[^\W\d_]+")
TEXTS_CHECKED = 500
FEWEST_WORDS = 6  # a shorter text proves nothing
ENGLISH_SHARE = 0.1  # of a text's words
COMMON_SHARE = 0.8  # likewise
ALARMING_SHARE = 0.3  # of the texts


def english_share(texts: Sequence[str]) -> float | None:
    """The share of the texts that look like English, among those long enough to tell; None if none is."""
    verdicts = []
    for text in texts[:: len(texts) // TEXTS_CHECKED + 1]:
        words = _WORD.findall(text[:500].lower())
        if len(words) >= FEWEST_WORDS:
            verdicts.append(
                sum(_ENGLISH.get(word, 0) for word in words) >= ENGLISH_SHARE * len(words)
                # A terse list has no such words: "low pay, long hours, rude managers".
                or (PieceTable.pretrained().rates_of(words) >= COMMON).mean() >= COMMON_SHARE
            )
    return sum(verdicts) / len(verdicts) if verdicts else None


def check_language(texts: Sequence[str], other: str | None = None) -> None:
    """Warn if many `texts` are not English, or if they are and the model's language is some `other`."""
    if (english := english_share(texts)) is None:
        return
    if other is None and 1 - english >= ALARMING_SHARE:
        problem = f"{1 - english:.0%} of the texts do not look like English, which is the model's language"
    elif other is not None and english > 1 - ALARMING_SHARE:
        problem = f"{english:.0%} of the texts look like English, but the model's language is {other!r}"
    else:
        return
    warnings.warn(f"{problem}; their results will mean little", AdaptationWarning, stacklevel=2)
