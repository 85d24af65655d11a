"""From words as they are spelt to the units that are counted."""

from collections.abc import Container
from typing import Any

import numpy as np

from mcx._ext import ngrams, spelling
from mcx._ext.tables import StringTable
from mcx._types import Array
from mcx.text.stems import stems_of
from mcx.text.tokens import Tokens


def english_stop_words() -> frozenset[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return ENGLISH_STOP_WORDS


def normalize(
    tokens: Tokens, kinds: Container[str], stop_words: StringTable, stemmer: Any
) -> tuple[StringTable, Array]:
    """Fold case, drop stop words and unwanted kinds of token, and stem.

    Returns the distinct units, and the unit of each entry of ``tokens.words``, or SKIPPED.
    """
    folded, folded_of = tokens.folded
    units, unit_of = units_of(folded, kinds, stop_words, stemmer)
    return units, unit_of[folded_of]


def units_of(
    folded: StringTable, kinds: Container[str], stop_words: StringTable, stemmer: Any
) -> tuple[StringTable, Array]:
    """Like `normalize`, for words that are in lower case already."""
    wanted = np.array([name in kinds for name in spelling.KINDS]).take(spelling.kinds(folded))
    if len(stop_words):
        wanted &= stop_words.find(folded) < 0
    units, unit_of = stems_of(folded, stemmer)
    return units, np.where(wanted, unit_of, np.int32(ngrams.SKIPPED))
