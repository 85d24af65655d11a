"""Everything that the rich extractor knows about a batch of tokens, as template columns."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from mcx._ext import paths, surroundings
from mcx._types import Array, Coded, Column, owners_of, tokens_in
from mcx.statements.judgements import Judgements
from mcx.statements.model import StatementModel
from mcx.syntax.annotations import Annotations
from mcx.syntax.chunks import INSIDE, OUTSIDE
from mcx.syntax.classes import CLASS_COLUMNS
from mcx.targets.domain import MEANINGS, NEUTRAL, STATISTICS, Domain
from mcx.targets.spans import mask_of
from mcx.text.columns import spelling_columns
from mcx.text.tokens import Tokens

_SPELLING = ("word", "shape", "suffix3")
_OF_HEAD = ("word", "tag", "relation", "polarity", "class2")
# An expression's anchor is its head word, from which paths through the tree are measured.
_OF_ANCHOR = ("word", "tag", "relation", "class2", "children", "subject")
TOKEN_COLUMNS = (
    *_SPELLING, *CLASS_COLUMNS, *STATISTICS, *(f"head_{name}" for name in _OF_HEAD),
    "tag", "relation", "chunk", "polarity", "reach", "children", "child_polarity", "subject", "nearest",
    "length", "place", "mood", "ending",
)  # fmt: skip
RELATIVE_COLUMNS = (
    *paths.COLUMNS,
    *(f"anchor_{name}" for name in _OF_ANCHOR),
    "other",
    "opening",
)
# Only an extractor that reads statements has these.
STATEMENT_COLUMNS, RELATIVE_STATEMENT_COLUMNS = (*MEANINGS, "kind", "edge"), ("apart", "anchor_kind")
_KINDS = (("PUNCT",), ("CCONJ", "SCONJ"), ("VERB",), ("AUX",), ("NOUN", "PROPN"), ("PRON",), ("ADP",))
_KIND_BITS = {name: 1 << bit for bit, names in enumerate(_KINDS) for name in names}
_NO_CONTENT = ("punct", "cc", "conj", "compound", "parataxis")
_OF_ROOT = np.uint64(99)
_IDENTIFYING = ("word", "suffix3", "class2", "class3", "topic2")
SURE = 0.8  # the probability from which a statement's class counts as sure
HIDDEN_NOUNS = 0.3
_LENGTHS = np.array([3, 5, 8, 12, 18, 30])


@dataclass(frozen=True)
class Context:
    syntax: Annotations
    domain: Domain
    statements: StatementModel | None
    judgements: Judgements | None  # of the same tokens
    columns: dict[str, Column]
    bounds: Array  # the sentences, with a closing mark set apart, so that leaving it out changes little

    @property
    def tokens(self) -> Tokens:
        return self.syntax.tokens

    @classmethod
    def of(
        cls,
        syntax: Annotations,
        domain: Domain,
        statements: StatementModel | None = None,
        known: Judgements | None = None,
    ) -> "Context":
        """`known` are the judgements of the tokens, if the `statements` have read them already."""
        judgements = (known or statements.read(syntax.tokens)) if statements else None
        tokens, polarity = syntax.tokens, domain.polarities(syntax.tokens)
        own = spelling_columns(tokens, _SPELLING) | domain.classes.columns(tokens)
        own |= domain.statistics.columns(tokens)
        own |= {"tag": syntax.tags.keys(), "relation": syntax.relations.keys()}
        own["polarity"] = Coded(polarity.values + 1, polarity.codes)
        strengths = np.abs(polarity.values - NEUTRAL).astype(np.uint8).take(polarity.codes)
        lasts = tokens.sentence_bounds[1:] - 1
        closing = syntax.tags.among("PUNCT")[lasts]
        columns = own | _tree_columns(syntax, own, strengths)
        columns |= _sentence_columns(tokens, strengths, np.where(closing, own["word"][lasts], 1))
        last_of_chunk = (syntax.chunks != OUTSIDE) & (np.roll(syntax.chunks, -1) != INSIDE)
        # O, B or I, plus 3 where a phrase ends. Values start at 1, since 0 switches a template off.
        columns["chunk"] = Coded(np.arange(1, 7), syntax.chunks + np.int32(3) * last_of_chunk)
        if judgements is not None and domain.meanings is not None:
            columns |= domain.meanings.columns(tokens) | _statement_columns(judgements)
        set_apart = lasts[closing & (np.diff(tokens.sentence_bounds) > 1)]
        return cls(
            syntax,
            domain,
            statements,
            judgements,
            columns,
            np.sort(np.append(tokens.sentence_bounds, set_apart)),
        )

    def with_nouns_hidden(self) -> "Context":
        """Hide which word some nouns are, so that training learns to judge by context, as a new domain needs."""
        nouns = self.syntax.tags.among("NOUN", "PROPN")
        hidden = nouns & (np.random.default_rng(0).random(len(nouns)) < HIDDEN_NOUNS)
        names = self.columns.keys() & _IDENTIFYING
        blanked = {name: np.where(hidden, np.uint64(2), self.columns[name]) for name in names}
        return replace(self, columns=self.columns | blanked)

    def around(
        self, expressions: Array, windows: Array, sure: Array | None = None
    ) -> tuple["Gathered", Array]:
        """Lay the windows end to end, one for each expression. Returns their columns and bounds.

        The column "other" marks the tokens of the `sure` expressions, or of all.
        """
        places, bounds = tokens_in(windows)
        tags, own, owners = self.syntax.tags, self.columns, owners_of(bounds)
        kinds = [_KIND_BITS.get(name, 0) for name in tags.names]
        words, tag_keys, relations = (np.asarray(own[name]) for name in ("word", "tag", "relation"))
        relative, anchors = paths.relate(
            np.ascontiguousarray(expressions), windows, words, tag_keys, relations,
            self.syntax.heads, np.asarray(kinds, dtype=np.int64).take(tags.ids),
        )  # fmt: skip
        columns: dict[str, Column] = dict(zip(paths.COLUMNS, relative, strict=True))
        columns |= {f"anchor_{name}": Coded(own[name][anchors], owners) for name in _OF_ANCHOR}
        in_expression = mask_of(expressions if sure is None else expressions[sure], len(self.tokens)).take(
            places
        )
        columns["other"] = Coded(np.arange(1, 3), in_expression.view(np.uint8))
        columns["opening"] = Coded(own["word"][expressions[:, 0]], owners)
        if isinstance(kind := own.get("kind"), Coded):
            columns["anchor_kind"] = Coded(kind[anchors], owners)
            gaps = np.abs(kind.codes.take(places) - kind.codes[anchors].take(owners))
            columns["apart"] = Coded(np.arange(1, 4), gaps.clip(max=2))  # in statements
        return Gathered(own, places, columns), bounds


@dataclass(frozen=True)
class Gathered(Mapping[str, Column]):
    """Columns read at `places` when they are asked for, with `extra` ones that are already in that order."""

    source: Mapping[str, Column]
    places: Array
    extra: Mapping[str, Column]
    _codes: dict[int, Array] = field(default_factory=dict)  # so that columns go on sharing them

    def __getitem__(self, name: str) -> Column:
        if name in self.extra:
            return self.extra[name]
        if not isinstance(column := self.source[name], Coded):
            return column.take(self.places)
        if id(column.codes) not in self._codes:
            self._codes[id(column.codes)] = column.codes.take(self.places)
        return Coded(column.values, self._codes[id(column.codes)])

    def __iter__(self) -> Iterator[str]:
        return iter({*self.source, *self.extra})

    def __len__(self) -> int:
        return len({*self.source, *self.extra})


def _tree_columns(syntax: Annotations, own: dict[str, Coded], strengths: Array) -> dict[str, Column]:
    heads, relations = syntax.heads, syntax.relations
    is_subject = relations.among("nsubj")
    roles = (
        surroundings.CONTENT * ~relations.among(*_NO_CONTENT) | surroundings.IS_SUBJECT * is_subject
    ).astype(np.uint8)
    subjects, as_subject = np.flatnonzero(is_subject), np.empty(len(heads), np.uint64)
    pronoun = syntax.tags.among("PRON")[subjects]
    as_subject[subjects] = np.where(pronoun, own["word"][subjects], own["tag"][subjects])
    rows = surroundings.in_tree(heads, np.asarray(own["relation"]), roles, strengths, as_subject)
    columns: dict[str, Column] = dict(zip(surroundings.TREE_COLUMNS, rows, strict=True))

    # A root's head is -1, which reads a spare last entry.
    spare = {id(column.codes): column for column in map(own.__getitem__, _OF_HEAD)}
    codes = {key: np.append(c.codes, np.int32(len(c.values))).take(heads) for key, c in spare.items()}
    for name in _OF_HEAD:
        values = np.append(own[name].values.view(np.uint64), _OF_ROOT)
        columns[f"head_{name}"] = Coded(values, codes[id(own[name].codes)])
    return columns


def _statement_columns(judgements: Judgements) -> dict[str, Column]:
    """A token between two statements goes with the first, unless that is in another text."""
    spans, shares = judgements.spans, judgements.probabilities
    edges = np.zeros(len(judgements.tokens), np.int32)
    edges[spans[:, 0]] = 1
    statements = np.cumsum(edges, dtype=np.int32)
    bounds, owners = judgements.bounds(), owners_of(judgements.tokens.text_bounds)
    # They are numbered from 1 here, and 0 serves a text that has none.
    firsts, any_in = bounds[:-1].astype(np.int32) + 1, np.diff(bounds) > 0
    statements = np.maximum(statements, firsts.take(owners)) * any_in.take(owners)
    edges[spans[:, 1] - 1] += 2
    kinds = np.append(1, 2 + 2 * shares.argmax(axis=1) + (shares.max(axis=1) >= SURE))
    return {"kind": Coded(kinds, statements), "edge": Coded(np.arange(1, 5), edges)}


def _sentence_columns(tokens: Tokens, strengths: Array, endings: Array) -> dict[str, Column]:
    bounds, sentences = tokens.sentence_bounds, owners_of(tokens.sentence_bounds)
    at_edge = np.zeros(len(tokens) + 1, bool)
    at_edge[tokens.text_bounds] = True
    return {
        **dict(zip(surroundings.SENTENCE_COLUMNS, surroundings.in_sentence(bounds, strengths), strict=True)),
        "length": Coded(1 + np.searchsorted(_LENGTHS, np.diff(bounds)), sentences),
        "place": Coded(1 + at_edge[bounds[:-1]] + 2 * at_edge[bounds[1:]], sentences),
        "ending": Coded(endings, sentences),
    }
