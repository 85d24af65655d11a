"""Texts as flat arrays of tokens."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise

import numpy as np

from mcx._ext import ngrams, spelling, tokenizer
from mcx._ext.tables import StringTable
from mcx._forks import cached_property
from mcx._frames import texts_in
from mcx._parallel import Result, balanced_ranges, map_blocks, thread_count
from mcx._types import Array, bounds_of, owners_of, tokens_in
from mcx.text.sections import Joined, sections_of

MAX_TEXT_LENGTH = 10_000_000  # characters
BLOCK_CHARACTERS = (1 << 18, 1 << 24)  # the least and the most
DISTINCTIVE_LENGTH = 50  # characters; two texts this long are not the same by chance
SHORTEST_WRAPPED_LINE = 55  # characters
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
    # The tokens that start a line but no sentence, as in a list in lower case or in wrapped text.
    line_starts: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    # In texts that are joined from columns: the tokens that start one, and per token its `Sections.hints`.
    section_starts: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    hints: Array = field(default_factory=lambda: np.zeros(0, np.int8))

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def n_texts(self) -> int:
        return len(self.text_bounds) - 1

    @cached_property
    def folded(self) -> tuple[StringTable, Array]:
        """The distinct lower-case forms, and the id among them of each entry of `words`."""
        return spelling.fold_case(self.words)

    def item_bounds(self) -> Array:
        """The bounds of the sentences, and of the items of a list: the lines too short to have been wrapped."""
        lines = self.line_starts
        if not len(lines):
            return self.sentence_bounds
        openings = np.sort(np.append(self.sentence_bounds, lines))
        lengths = self.ends[lines - 1] - self.starts[openings[np.searchsorted(openings, lines) - 1]]
        return np.sort(np.append(self.sentence_bounds, lines[lengths < SHORTEST_WRAPPED_LINE]))

    def at_characters(self, owners: Array, characters: Array) -> Array:
        """The first token that starts at or after each of the characters, in the text that owns it."""
        return np.searchsorted(owners_of(self.text_bounds) << 32 | self.starts, owners << 32 | characters)

    def excerpts(self, spans: Array) -> "Tokens":
        """Each span of tokens as a text of its own, with only the words that they use."""
        places, bounds = tokens_in(spans)
        opens = np.zeros(len(self) + 1, dtype=bool)
        opens[self.sentence_bounds] = True
        breaks = np.append(opens[places], True)
        breaks[bounds] = True
        ids, used = self.ids.take(places), np.zeros(len(self.words), dtype=bool)
        used[ids] = True
        words = self.words.take(np.flatnonzero(used).astype(np.int32))
        ids = (np.cumsum(used, dtype=np.int32) - 1).take(ids)
        lines = np.flatnonzero(np.isin(places, self.line_starts) & ~breaks[:-1])
        starts, ends = self.starts.take(places), self.ends.take(places)
        hints = self.hints.take(places) if len(self.hints) else self.hints
        return Tokens(words, ids, starts, ends, np.flatnonzero(breaks), bounds, lines, hints=hints)

    def sentences(self) -> list[list[str]]:
        """The words of each sentence, as Python strings, which is slow."""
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
    listed = list(texts_in(texts, name))
    if set(map(type, listed)) <= {str, Joined} and max(map(len, listed), default=0) <= MAX_TEXT_LENGTH:
        return listed
    for index, text in enumerate(listed):
        if not isinstance(text, str):
            raise TypeError(f"{name}[{index}] is {text!r:.40}, not a string; drop it or make it ''")
        if len(text) > MAX_TEXT_LENGTH:
            raise ValueError(
                f"{name}[{index}] has {len(text):,} characters; the limit is {MAX_TEXT_LENGTH:,}"
            )
    return listed


def tokenize(texts: Iterable[str], n_jobs: int | None = 1, *, offsets: bool = True) -> Tokens:
    """Cut texts into tokens and sentences.

    Mere counting is faster without `offsets`. They are then empty, and the sentences are cut anywhere.
    """
    listed = check_texts(texts)
    tokens = _joined(map_tokens(lambda part: part, listed, n_jobs, offsets), n_jobs)
    return _in_sections(tokens, listed) if offsets and Joined in map(type, listed) else tokens


def map_tokens(
    function: Callable[[Tokens], Result], texts: list[str], n_jobs: int | None, offsets: bool
) -> list[Result]:
    """Tokenise checked texts in blocks, each with its own words, and apply `function` on the block's thread."""
    lengths = np.fromiter(map(len, texts), dtype=np.int64, count=len(texts))
    # Words are numbered as they first occur, so where the blocks are cut cannot change their union.
    total, (least, most) = int(lengths.sum()), BLOCK_CHARACTERS
    share = least if total <= least else min(max(total // thread_count(n_jobs) + 1, least), most)
    blocks = [slice(*block) for block in balanced_ranges(bounds_of(lengths), share)]
    return map_blocks(lambda block: function(_cut(texts[block], lengths[block], offsets)), blocks, n_jobs)


def _in_sections(tokens: Tokens, texts: list[str]) -> Tokens:
    """Each column starts a sentence."""
    sections = sections_of(texts)
    starts = tokens.at_characters(sections.owners, sections.starts)
    return replace(
        tokens,
        sentence_bounds=np.union1d(tokens.sentence_bounds, starts),
        line_starts=np.setdiff1d(tokens.line_starts, starts),
        section_starts=starts,
        hints=np.repeat(sections.hints, np.diff(starts, append=len(tokens))),
    )


def _cut(texts: list[str], lengths: Array, offsets: bool) -> Tokens:
    words, ids, starts, ends, sentences, lines, firsts = tokenizer.tokenize(texts, lengths, offsets)
    return Tokens(
        words, ids, starts, ends, np.append(sentences, len(ids)), np.append(firsts, len(ids)), lines
    )


def _joined(parts: list[Tokens], n_jobs: int | None) -> Tokens:
    if len(parts) == 1:
        return parts[0]
    words, places = parts[0].words, bounds_of([len(part) for part in parts])
    new_ids = [None, *(words.add(part.words) for part in parts[1:])]
    ids = np.empty(places[-1], dtype=np.int32)

    def renumber(index: int) -> None:
        own = ids[places[index] : places[index + 1]]
        own[:] = parts[index].ids
        if (mapping := new_ids[index]) is not None:
            ngrams.renumber(own, mapping)

    def chained(bounds: list[Array]) -> Array:
        return np.concatenate([[0], *(each[1:] + place for each, place in zip(bounds, places, strict=False))])

    map_blocks(renumber, range(len(parts)), n_jobs)
    sentences, texts = chained([p.sentence_bounds for p in parts]), chained([p.text_bounds for p in parts])
    starts, ends = np.concatenate([p.starts for p in parts]), np.concatenate([p.ends for p in parts])
    lines = np.concatenate([part.line_starts + place for part, place in zip(parts, places, strict=False)])
    return Tokens(words, ids, starts, ends, sentences, texts, lines)
