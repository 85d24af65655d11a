"""From words as they are spelt to the units that are counted."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import Stemmer

from mcx._ext import ngrams, spelling
from mcx._ext.tables import StringTable
from mcx._types import Array
from mcx.text.tokens import Tokens

STEM_CACHE = 0  # each distinct word is stemmed once per call, so PyStemmer's own cache would only cost


def english_stop_words() -> frozenset[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return ENGLISH_STOP_WORDS


def stem_function(stemmer: Any) -> Callable[[list[str]], list[str]]:
    """Make a function over lists of words from a Snowball name, an NLTK stemmer or a function of one word."""
    if isinstance(stemmer, str):
        try:
            compiled = Stemmer.Stemmer(stemmer, STEM_CACHE)  # one per call: it is not thread-safe
        except KeyError:
            known = ", ".join(Stemmer.algorithms())
            raise ValueError(f"there is no stemmer named {stemmer!r}; choose from {known}") from None
        return compiled.stemWords
    stem = getattr(stemmer, "stem", stemmer)
    if not callable(stem):
        raise TypeError(f"stemmer must be a name, an NLTK stemmer or a function, not {stemmer!r}")
    return lambda words: [stem(word) for word in words]


def normalize(
    tokens: Tokens, kinds: Iterable[str], stop_words: StringTable, stemmer: Any
) -> tuple[StringTable, Array]:
    """Fold case, drop stop words and unwanted kinds of token, and stem.

    Returns the distinct units, and the unit of each entry of ``tokens.words``, or SKIPPED.
    """
    folded, folded_of = tokens.folded
    kind = spelling.kinds(folded)
    wanted = np.isin(kind, [spelling.KINDS.index(name) for name in kinds])
    if len(stop_words):
        wanted &= stop_words.find(folded) < 0
    units, unit_of = folded, np.arange(len(folded), dtype=np.int32)
    if stemmer is not None:
        stemmed = wanted & (kind == spelling.KINDS.index("word"))
        forms = np.array(folded.tolist(), dtype=object)
        words = forms[stemmed].tolist()
        forms[stemmed] = [
            stem or word for stem, word in zip(stem_function(stemmer)(words), words, strict=True)
        ]
        units = StringTable()
        unit_of = units.add(forms.tolist())
    return units, np.where(wanted, unit_of, np.int32(ngrams.SKIPPED))[folded_of]
