"""Everything that the rich extractor knows about a batch of tokens, as template columns."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from mcx._ext import paths
from mcx._types import Array, owners_of, tokens_in
from mcx.sentiment.classifier import SentimentClassifier
from mcx.syntax.annotations import Annotations
from mcx.syntax.chunks import INSIDE, OUTSIDE
from mcx.syntax.classes import CLASS_COLUMNS
from mcx.targets.domain import NEUTRAL, STATISTICS, Domain
from mcx.targets.spans import mask_of
from mcx.text.columns import spelling_columns
from mcx.text.tokens import Tokens

_SPELLING = ("word", "shape", "suffix3")
_OF_HEAD = ("word", "tag", "relation", "polarity", "class2")
_OF_ANCHOR = ("word", "tag", "relation", "class2", "children")
TOKEN_COLUMNS = (
    *_SPELLING, *CLASS_COLUMNS, *STATISTICS, *(f"head_{name}" for name in _OF_HEAD),
    "tag", "relation", "chunk", "polarity", "reach", "children", "child_polarity", "subject", "nearest",
    "length", "place", "mood", "ending",
)  # fmt: skip
WINDOW_COLUMNS = (
    *TOKEN_COLUMNS,
    *paths.COLUMNS,
    *(f"anchor_{name}" for name in _OF_ANCHOR),
    "other",
    "opening",
)
_KINDS = (("PUNCT",), ("CCONJ", "SCONJ"), ("VERB",), ("AUX",), ("NOUN", "PROPN"), ("PRON",), ("ADP",))
_IDENTIFYING = ("word", "suffix3", "class2", "class3")
HIDDEN_NOUNS = 0.3
_LENGTHS = np.array([3, 5, 8, 12, 18, 30])


@dataclass(frozen=True)
class Context:
    syntax: Annotations
    sentiment: SentimentClassifier
    columns: dict[str, Array]
    bounds: Array  # the sentences, with a closing mark set apart, so that leaving it out changes little

    @property
    def tokens(self) -> Tokens:
        return self.syntax._tokens

    @classmethod
    def of(cls, syntax: Annotations, domain: Domain) -> "Context":
        tokens = syntax._tokens
        polarity = domain.polarities(tokens)
        columns = spelling_columns(tokens, _SPELLING) | domain.classes.columns(tokens)
        columns |= domain.statistics.columns(tokens)
        columns |= {
            "tag": syntax._tags.keys(),
            "relation": syntax._relations.keys(),
            "polarity": polarity + 1,
        }
        columns |= _tree_columns(syntax, columns, polarity)
        columns |= _sentence_columns(tokens, polarity)
        last_of_chunk = (syntax._chunks != OUTSIDE) & (np.roll(syntax._chunks, -1) != INSIDE)
        columns["chunk"] = 1 + syntax._chunks + 3 * last_of_chunk
        lasts = tokens.sentence_bounds[1:] - 1
        closing = syntax._tags.among("PUNCT")[lasts]
        columns["ending"] = np.repeat(
            np.where(closing, columns["word"][lasts], 1), np.diff(tokens.sentence_bounds)
        )
        return cls(syntax, domain.sentiment, columns, np.union1d(tokens.sentence_bounds, lasts[closing]))

    def with_nouns_hidden(self) -> "Context":
        """Hide which word some nouns are, so that training learns to judge by context, as a new domain needs."""
        nouns = self.syntax._tags.among("NOUN", "PROPN")
        hidden = nouns & (np.random.default_rng(0).random(len(nouns)) < HIDDEN_NOUNS)
        blanked = {name: np.where(hidden, np.uint64(2), self.columns[name]) for name in _IDENTIFYING}
        return replace(self, columns=self.columns | blanked)

    def around(self, expressions: Array, windows: Array) -> tuple[Mapping[str, Array], Array]:
        """Lay the windows end to end, one for each expression. Returns their columns and bounds."""
        places, bounds = tokens_in(windows)
        tags, own = self.syntax._tags, self.columns
        kinds = sum(np.isin(tags.names, names) << bit for bit, names in enumerate(_KINDS))
        relative = paths.relate(
            np.ascontiguousarray(expressions), windows, own["word"], own["tag"], own["relation"],
            self.syntax._heads, np.asarray(kinds, dtype=np.int64).take(tags.ids),
        )  # fmt: skip
        columns = dict(zip(paths.COLUMNS, relative, strict=True))
        anchors = columns["anchor"].view(np.int64)
        columns |= {f"anchor_{name}": own[name].take(anchors) for name in _OF_ANCHOR}
        columns["other"] = 1 + mask_of(expressions, len(self.tokens)).take(places)
        columns["opening"] = np.repeat(own["word"][expressions[:, 0]], np.diff(bounds))
        return Gathered(own, places, columns), bounds


@dataclass(frozen=True)
class Gathered(Mapping[str, Array]):
    """Columns read at `places` when they are asked for, with `extra` ones that are already in that order."""

    source: Mapping[str, Array]
    places: Array
    extra: Mapping[str, Array]

    def __getitem__(self, name: str) -> Array:
        return self.extra[name] if name in self.extra else self.source[name].take(self.places)

    def __iter__(self) -> Iterator[str]:
        return iter({*self.source, *self.extra})

    def __len__(self) -> int:
        return len({*self.source, *self.extra})


def _tree_columns(syntax: Annotations, own: dict[str, Array], polarity: Array) -> dict[str, Array]:
    heads, count = syntax._heads.astype(np.intp), len(polarity)
    # A root's head is -1, which reads and writes a spare last entry.
    columns = {
        f"head_{name}": np.append(own[name], own[name].dtype.type(99)).take(heads) for name in _OF_HEAD
    }
    columns["reach"] = np.where(heads < 0, 1, (heads - np.arange(count)).clip(-3, 3) + 5)

    children = np.ones(count + 1, dtype=np.uint64)
    content = ~syntax._relations.among("punct", "cc", "conj", "compound", "parataxis")
    np.add.at(children, heads[content], own["relation"][content] * np.uint64(2))
    opinionated = np.flatnonzero(np.abs(polarity - NEUTRAL) >= 2)
    child_polarity, subject = np.ones((2, count + 1), dtype=np.uint64)
    child_polarity[heads[opinionated]] = own["relation"][opinionated]
    subjects = np.flatnonzero(syntax._relations.among("nsubj"))
    pronoun = syntax._tags.among("PRON")[subjects]
    subject[heads[subjects]] = np.where(pronoun, own["word"][subjects], own["tag"][subjects])
    return columns | {
        "children": children[:-1],
        "child_polarity": child_polarity[:-1],
        "subject": subject[:-1],
    }


def _sentence_columns(tokens: Tokens, polarity: Array) -> dict[str, Array]:
    bounds, sentences = tokens.sentence_bounds, owners_of(tokens.sentence_bounds)
    strength, places = np.abs(polarity - NEUTRAL), np.arange(len(polarity))
    strong = np.concatenate([[-1], np.flatnonzero(strength >= 2), [len(places)]])
    passed = np.cumsum(strength >= 2)
    previous, following = strong[passed - (strength >= 2)], strong[passed + 1]
    before = np.where(previous >= bounds[sentences], np.minimum(places - previous, 4), 0)
    after = np.where(following < bounds[sentences + 1], np.minimum(following - places, 5), 0)
    opens, closes = np.isin(bounds[:-1], tokens.text_bounds), np.isin(bounds[1:], tokens.text_bounds)
    return {
        "nearest": 1 + 6 * before + after,
        "length": (1 + np.searchsorted(_LENGTHS, np.diff(bounds)))[sentences],
        "place": (1 + opens + 2 * closes)[sentences],
        "mood": (1 + np.maximum.reduceat(strength, bounds[:-1]))[sentences],
    }
