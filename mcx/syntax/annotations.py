"""The syntax of tokenised texts, in the same form from every back end."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self, overload

import numpy as np

from mcx._ext.tables import StringTable
from mcx._legacy import RenamedFields
from mcx._types import Array, Coded, Span, owners_of
from mcx.crf.templates import string_keys
from mcx.datasets.conllu import Tree
from mcx.syntax.chunks import CHUNK_NAMES, chunks_from_tree
from mcx.text.tokens import Tokens


@dataclass(frozen=True)
class Labels:
    """One name for each token, stored as a number."""

    names: Sequence[str]
    ids: Array  # int32

    @classmethod
    def of(cls, labels: Sequence[str]) -> Self:
        table = StringTable()
        ids = table.add(labels)
        return cls(table.tolist(), ids)

    def keys(self) -> Coded:
        """A template column that depends on the names alone."""
        return Coded(string_keys(self.names), self.ids)

    def among(self, *names: str) -> Array:
        """Whether each token has one of these names."""
        return np.array([name in names for name in self.names], bool).take(self.ids)

    def strings(self) -> Array:
        return np.array(self.names, dtype=object)[self.ids]


class Word(NamedTuple):
    """One token with its syntax. `head` counts the words of the same text, and is None for a root."""

    text: str
    span: Span
    tag: str
    chunk: str
    head: int | None
    relation: str


@dataclass(frozen=True, eq=False, repr=False)
class Annotations(RenamedFields, Sequence[list[Word]]):
    """The words of each text, with parts of speech, noun phrases and a tree for each sentence.

    ``annotations[i]`` builds text i's list of `Word`. Underneath are flat arrays, aligned with the tokens.
    """

    tokens: Tokens
    tags: Labels
    chunks: Array  # int32, into CHUNK_NAMES
    heads: Array  # int32: a token of the same sentence, counted through all texts; -1 for a root
    relations: Labels

    @classmethod
    def from_trees(cls, tokens: Tokens, trees: Sequence[Tree]) -> Self:
        """Attach one tree to each sentence of `tokens`."""
        heads = np.array([head for tree in trees for head in tree.heads], dtype=np.int32)
        starts = tokens.sentence_bounds[owners_of(tokens.sentence_bounds)]
        return cls(
            tokens,
            Labels.of([tag for tree in trees for tag in tree.tags]),
            np.array([chunk for tree in trees for chunk in chunks_from_tree(tree)], dtype=np.int32),
            np.where(heads < 0, -1, heads + starts).astype(np.int32),
            Labels.of([relation for tree in trees for relation in tree.relations]),
        )

    @classmethod
    def blank(cls, tokens: Tokens) -> Self:
        """For a language with no parser: every word is an untagged root."""
        zeros = np.zeros(len(tokens), dtype=np.int32)
        return cls(tokens, Labels(["X"], zeros), zeros, zeros - 1, Labels(["root"], zeros))

    def __len__(self) -> int:
        return self.tokens.n_texts

    def __repr__(self) -> str:
        return f"<Annotations of {len(self)} texts, {len(self.tokens)} words>"

    @overload
    def __getitem__(self, index: int) -> list[Word]: ...
    @overload
    def __getitem__(self, index: slice) -> list[list[Word]]: ...
    def __getitem__(self, index: int | slice) -> list[Word] | list[list[Word]]:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return [self[text] for text in chosen]
        tokens = self.tokens
        first, last = tokens.text_bounds[chosen : chosen + 2].tolist()
        return [
            Word(
                tokens.words[tokens.ids[at]],
                Span(int(tokens.starts[at]), int(tokens.ends[at])),
                self.tags.names[self.tags.ids[at]],
                CHUNK_NAMES[self.chunks[at]],
                int(self.heads[at]) - first if self.heads[at] >= 0 else None,
                self.relations.names[self.relations.ids[at]],
            )
            for at in range(first, last)
        ]
