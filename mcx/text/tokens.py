"""Texts as flat arrays of tokens."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise

import numpy as np

from mcx._ext import ngrams, spelling, tokenizer
from mcx._ext.tables import StringTable
from mcx._parallel import balanced_ranges, stream_blocks
from mcx._types import Array, bounds_of

MAX_TEXT_LENGTH = 100_000_000  # characters
BLOCK_CHARACTERS = 1 << 18
_PLAIN_QUOTES = str.maketrans(dict.fromkeys("‘’ʼ`´", "'") | dict.fromkeys("“”„«»", '"'))


@dataclass(frozen=True)
class Tokens:
    """The tokens of many texts. No sentence is empty, and none crosses from one text to the next."""

    words: StringTable  # the distinct spellings, with their case; quotes are plain and HTML is resolved
    ids: Array  # int32, per token: its spelling in `words`
    starts: Array  # int32, per token: characters into its own text
    ends: Array
    sentence_bounds: Array  # int64: sentence i is tokens sentence_bounds[i]:sentence_bounds[i + 1]
    text_bounds: Array  # int64: likewise for texts

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def n_texts(self) -> int:
        return len(self.text_bounds) - 1

    @cached_property
    def folded(self) -> tuple[StringTable, Array]:
        """The distinct lower-case forms, and the id among them of each entry of `words`."""
        return spelling.fold_case(self.words)

    def select(self, first: int, last: int) -> "Tokens":
        """The texts first:last, with only their own words."""
        start, stop = self.text_bounds[first], self.text_bounds[last]
        low, high = np.searchsorted(self.sentence_bounds, [start, stop])
        used = np.zeros(len(self.words), dtype=bool)
        used[self.ids[start:stop]] = True
        return Tokens(
            self.words.take(np.flatnonzero(used).astype(np.int32)),
            (np.cumsum(used, dtype=np.int32) - 1)[self.ids[start:stop]],
            self.starts[start:stop],
            self.ends[start:stop],
            self.sentence_bounds[low : high + 1] - start,
            self.text_bounds[first : last + 1] - start,
        )

    def sentences(self) -> list[list[str]]:
        """The words of each sentence, for code that is not in a hurry."""
        spellings = self.words.tolist()
        words = [spellings[word] for word in self.ids.tolist()]
        return [words[start:stop] for start, stop in pairwise(self.sentence_bounds.tolist())]

    @staticmethod
    def plain(words: Iterable[str]) -> list[str]:
        """Spell quotation marks as the tokeniser does."""
        return [word.translate(_PLAIN_QUOTES) for word in words]

    @classmethod
    def from_sentences(cls, sentences: Sequence[Sequence[str]]) -> "Tokens":
        """Take words that are already cut. Each sentence is a text: its words joined by spaces."""
        flat = list(chain.from_iterable(sentences))
        words = StringTable()
        ids = words.add(cls.plain(flat))
        bounds = bounds_of([len(sentence) for sentence in sentences])
        lengths = np.array([len(word) for word in flat], dtype=np.int64)
        places = bounds_of(lengths + 1)
        starts = places[:-1] - np.repeat(places[bounds[:-1]], np.diff(bounds))
        ends = starts + lengths
        return cls(words, ids, starts.astype(np.int32), ends.astype(np.int32), np.unique(bounds), bounds)


def check_texts(texts: Iterable[str], name: str = "texts") -> list[str]:
    """Return `texts` as a list of strings, or raise an error that names the first thing that is not one."""
    if isinstance(texts, str | bytes):
        raise TypeError(f"{name} must be a list of texts, not a single string; wrap it as [text]")
    if not isinstance(texts, Iterable) or isinstance(texts, Mapping) or getattr(texts, "ndim", 1) != 1:
        raise TypeError(f"{name} must be a list or one column of texts, not a {type(texts).__name__}")
    listed = list(texts)
    for index, text in enumerate(listed):
        if not isinstance(text, str):
            raise TypeError(f"{name}[{index}] is {text!r:.40}, not a string; drop it or make it ''")
        if len(text) > MAX_TEXT_LENGTH:
            raise ValueError(
                f"{name}[{index}] has {len(text):,} characters; the limit is {MAX_TEXT_LENGTH:,}"
            )
    return listed


def tokenize(texts: Iterable[str], n_jobs: int | None = 1, name: str = "texts") -> Tokens:
    """Cut texts into tokens and sentences. `name` is the caller's argument, for errors."""
    listed = check_texts(texts, name)
    characters = bounds_of(np.fromiter(map(len, listed), dtype=np.int64, count=len(listed)))

    def cut(block: tuple[int, int]) -> tuple[StringTable, Array, Array, Array]:
        first, last = block
        return tokenizer.tokenize(
            "".join(listed[first:last]), characters[first : last + 1] - characters[first]
        )

    words = StringTable()
    columns, sentence_starts, text_starts, total = [], [], [], 0
    ranges = balanced_ranges(characters, BLOCK_CHARACTERS)
    for block_words, block_columns, sentences, block_texts in stream_blocks(cut, ranges, n_jobs):
        ngrams.renumber(block_columns[0], words.add(block_words))
        columns.append(block_columns)
        sentence_starts.append(sentences + total)
        text_starts.append(block_texts + total)
        total += block_columns.shape[1]
    ids, starts, ends = np.concatenate(columns, axis=1)
    sentence_bounds, text_bounds = (np.concatenate([*s, [total]]) for s in (sentence_starts, text_starts))
    return Tokens(words, ids, starts, ends, sentence_bounds, text_bounds)
