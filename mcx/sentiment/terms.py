"""The adaptive method's terms: n-grams of stems, emoji and punctuation, with negated words set apart."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mcx._ext import presence as kernels
from mcx._ext import spelling
from mcx._ext.tables import StringTable
from mcx._types import Array, bounds_of
from mcx.sentiment.languages import Language
from mcx.sentiment.presence import LocalPresence
from mcx.text.normalizer import normalize
from mcx.text.respelling import respelled
from mcx.text.tokens import Tokens
from mcx.text.vocabulary import Units, Vocabulary

NEGATED = "¬"
NEGATION_REACH = 5  # tokens
LENGTH_OFFSET = 2  # keeps the one word of a one-word text from counting for too much
_ROLES_OF_KINDS = np.where(np.isin(spelling.KINDS, ["punctuation", "emoji"]), kernels.BREAK, kernels.PLAIN)


@dataclass(frozen=True)
class LocalCorpus:
    """A `Corpus` in this process's memory."""

    units: Units  # one for each token
    scales: Array
    n_jobs: int | None

    @classmethod
    def of(cls, tokens: Tokens, language: Language, n_jobs: int | None = 1) -> Self:
        tokens = mended(tokens, language)
        stems, stem_of = normalize(tokens, spelling.KINDS, StringTable(), language.stemmer)
        names, ids = StringTable(stems), stem_of[tokens.ids]
        scopes = tokens.item_bounds() if language.mends else tokens.sentence_bounds
        negated = kernels.mark_negated(
            ids, tokens.ids, _roles(tokens, language), scopes, len(names), NEGATION_REACH
        )
        # No token starts with the mark and goes on, so each of these names is new and takes the next number.
        names.add([NEGATED + stem for stem in stems.take(negated).tolist()])
        distinct = kernels.count_distinct(ids, tokens.text_bounds, len(stems) + len(negated))
        return cls(Units(names, ids, tokens.text_bounds), 1 / np.sqrt(distinct + LENGTH_OFFSET), n_jobs)

    @property
    def n_texts(self) -> int:
        return len(self.scales)

    @property
    def n_tokens(self) -> int:
        return len(self.units.ids)

    def terms(self, longest: int, min_texts: int) -> Vocabulary:
        return Vocabulary.of(self.units, range(1, longest + 1), min_texts, self.n_jobs)

    def find(self, vocabulary: Vocabulary) -> LocalPresence:
        indptrs, indices = zip(*vocabulary.scan(self.units, kernels.distinct_terms, self.n_jobs), strict=True)
        indptr = bounds_of(np.concatenate([np.diff(block) for block in indptrs]))
        return LocalPresence(indptr, np.concatenate(indices), len(vocabulary), self.scales, self.n_jobs)


def mended(tokens: Tokens, language: Language) -> Tokens:
    """The tokens that a corpus has one unit for."""
    return respelled(tokens) if language.mends and language.stemmer == "english" else tokens


def _roles(tokens: Tokens, language: Language) -> Array:
    words, word_of = tokens.folded
    roles = np.full(len(words) + 1, kernels.PLAIN, dtype=np.uint8)  # the last entry serves absent words
    roles[:-1] = _ROLES_OF_KINDS.take(spelling.kinds(words))
    roles[words.find(["-", "'", '"'])] = kernels.PLAIN
    roles[words.find(language.contrasts.split())] = kernels.BREAK
    roles[words.find(language.negators.split())] = kernels.NEGATOR
    return roles[word_of]
