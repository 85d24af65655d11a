"""Stem words, each only once."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np
import Stemmer

from mcx._ext import spelling
from mcx._ext.tables import KeyTable, StringTable
from mcx._types import Array

CACHED_WORDS = 100_000  # a thread forgets its stems when it has more words or characters than these
CACHED_CHARACTERS = 2_000_000


def stem_function(stemmer: Any) -> Callable[[list[str]], list[str]]:
    """Make a function over lists of words from a Snowball name, an NLTK stemmer or a function of one word."""
    if isinstance(stemmer, str):
        try:
            compiled = Stemmer.Stemmer(stemmer, 0)  # with no cache of its own
        except KeyError:
            known = ", ".join(Stemmer.algorithms())
            raise ValueError(f"there is no stemmer named {stemmer!r}; choose from {known}") from None
        return compiled.stemWords
    stem = getattr(stemmer, "stem", stemmer)
    if not callable(stem):
        raise TypeError(f"stemmer must be a name, an NLTK stemmer or a function, not {stemmer!r}")
    return lambda words: [stem(word) for word in words]


class _Cache:
    def __init__(self, stemmer: Any) -> None:
        self.stemmer, self.stem = stemmer, stem_function(stemmer)
        self.words, self.stems, self.stem_of = StringTable(), StringTable(), np.zeros(0, np.int32)
        self.characters = 0

    def look_up(self, words: StringTable) -> Array:
        """The id in `stems` of each word."""
        ids = self.words.add(words)
        if len(self.words) == len(self.stem_of):
            return self.stem_of[ids]
        new = words.take(np.flatnonzero(ids >= len(self.stem_of)).astype(np.int32))
        forms = np.array(new.tolist(), dtype=object)
        is_word = spelling.kinds(new) == spelling.KINDS.index("word")
        self.characters += sum(map(len, forms))
        plain = forms[is_word].tolist()
        forms[is_word] = [stem or word for stem, word in zip(self.stem(plain), plain, strict=True)]
        self.stem_of = np.concatenate([self.stem_of, self.stems.add(forms.tolist())])
        return self.stem_of[ids]


_local = threading.local()  # neither the tables nor PyStemmer may be shared between threads


def stems_of(words: StringTable, stemmer: Any) -> tuple[StringTable, Array]:
    """The distinct stems of lower-case words, and the id among them of each word's. Other tokens stay as they are."""
    if stemmer is None:
        return words, np.arange(len(words), dtype=np.int32)
    cache = vars(_local).pop("cache", None)  # and back only when it is whole
    if cache is None or cache.stemmer != stemmer:
        cache = _Cache(stemmer)
    distinct = KeyTable()
    ids = distinct.add(cache.look_up(words).astype(np.uint64))
    # Only a named stemmer is sure to answer the same next time.
    if (
        isinstance(stemmer, str)
        and len(cache.words) <= CACHED_WORDS
        and cache.characters <= CACHED_CHARACTERS
    ):
        _local.cache = cache
    return cache.stems.take(distinct.keys().astype(np.int32)), ids
