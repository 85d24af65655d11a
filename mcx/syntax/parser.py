"""The built-in tagger, chunker and dependency parser."""

import copy
import os
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Self

import numpy as np

from mcx._archive import State, bundled, load_as, stored_strings
from mcx._parallel import balanced_ranges, map_blocks
from mcx._types import Array, StrPath, bounds_of, owners_of
from mcx.crf.labeller import Labeller
from mcx.crf.settings import Settings
from mcx.crf.templates import Columns
from mcx.datasets.conllu import Tree, read_conllu
from mcx.syntax.annotations import Annotations, Labels
from mcx.syntax.base import BaseParser, annotations_of
from mcx.syntax.chunks import CHUNK_NAMES, VALID
from mcx.syntax.classes import CLASS_COLUMNS, learn_classes
from mcx.syntax.dependencies import DependencyModel
from mcx.text.columns import SPELLING_COLUMNS, WordTable, spelling_columns
from mcx.text.tokens import Tokens, check_texts, tokenize

TAG_TEMPLATES = [
    "",
    *"""
    word  prefix1|shape  prefix3  suffix1  suffix2  suffix3  suffix4  shape[-1]|shape|shape[1]  class1
    class2  class3  word[-1]  word[1]  word[-1]|word  word|word[1]  class2[-1]  class2[1]
    class1[2]  word|class1[1]  class1[-1]|word  class1|class1[1]
    """.split(),
]
CHUNK_TEMPLATES = (
    "word  tag[-2]|tag[-1]|tag  tag[-1]|tag|tag[1]  tag|tag[1]|tag[2]  class1[-1]|class1".split()
)
FOLDS = 4
CARELESS_EVERY = 3  # one sentence in this many is also learned in lower case and without punctuation
BLOCK_TOKENS = 60_000


class Parser(BaseParser):
    """Parts of speech and noun phrases by a CRF, and dependency trees by a compiled transition parser.

    Parameters
    ----------
    n_jobs : int
        Threads; -1 is all cores. The result does not depend on it.

    Examples
    --------
    >>> words = Parser.pretrained().parse(["The fan is quiet."])[0]
    >>> [(word.text, word.tag, word.head, word.relation) for word in words[:2]]
    [('The', 'DET', 1, 'det'), ('fan', 'NOUN', 3, 'nsubj')]
    """

    _fitted_parts = ("_classes", "_tagger", "_chunker", "_dependencies")

    def __init__(self, n_jobs: int | None = -1) -> None:
        self.n_jobs = n_jobs

    @classmethod
    def pretrained(cls) -> "Parser":
        """The bundled English parser.

        Returns
        -------
        Parser
            Fitted. It is a copy, so setting its parameters changes no other.
        """
        return copy.copy(_bundled())

    def fit(self, path: StrPath | Sequence[StrPath], *, texts: Iterable[str] | None = None) -> Self:
        """Train on one CoNLL-U treebank, or several.

        Parameters
        ----------
        path : path or list of paths
        texts : iterable of str, optional
            Unlabelled texts in the same language. They teach word classes, which help with words that the
            treebank lacks.

        Returns
        -------
        self
        """
        paths = [path] if isinstance(path, str | os.PathLike) else path
        trees = [tree for each in paths for tree in read_conllu(each)]
        if not trees:
            raise ValueError("there is no treebank to train on")
        unlabelled = [" ".join(tree.words) for tree in trees] + check_texts([] if texts is None else texts)
        classes = learn_classes(tokenize(unlabelled, self.n_jobs))

        copied = np.arange(0, len(trees), CARELESS_EVERY)
        gold = annotations_of(trees + [careless(trees[index]) for index in copied])
        columns = spelling_columns(gold.tokens) | classes.columns(gold.tokens)
        bounds = gold.tokens.sentence_bounds
        folds = np.concatenate([np.arange(len(trees)), copied]) * FOLDS // len(trees)
        tags = self._held_out_tags(columns, bounds, gold.tags, folds)
        columns["tag"] = tags.keys()

        self._classes, self._tagger = classes, self._fit_tagger(columns, bounds, gold.tags)
        settings = Settings(c2=1.0, delta=1e-3, n_jobs=self.n_jobs)
        self._chunker = Labeller.fit(
            CHUNK_TEMPLATES, columns, bounds, gold.chunks, len(CHUNK_NAMES), settings
        )
        self._dependencies = DependencyModel.fit(columns, tags, bounds, gold.heads, gold.relations)
        self.tags_ = list(gold.tags.names)
        return self

    def _faster(self) -> Self:
        self._require_fitted()
        faster = copy.copy(self)
        faster._dependencies = self._dependencies.faster()
        return faster

    def _parse(self, texts: list[str], n_jobs: int | None) -> Annotations:
        tokens = tokenize(texts, n_jobs)
        ranges = balanced_ranges(tokens.text_bounds, BLOCK_TOKENS)
        if len(ranges) == 1:
            return self._annotate(tokens)
        spans = np.stack([tokens.text_bounds[:-1], tokens.text_bounds[1:]], axis=1)
        parts = map_blocks(
            lambda block: self._annotate(tokens.excerpts(spans[slice(*block)])), ranges, n_jobs
        )
        firsts = tokens.text_bounds[[first for first, _ in ranges]].tolist()
        heads = [np.where(p.heads < 0, -1, p.heads + first) for p, first in zip(parts, firsts, strict=True)]
        return Annotations(
            tokens,
            Labels(self.tags_, np.concatenate([part.tags.ids for part in parts])),
            np.concatenate([part.chunks for part in parts]),
            np.concatenate(heads),
            Labels(parts[0].relations.names, np.concatenate([part.relations.ids for part in parts])),
        )

    def _annotate(self, tokens: Tokens) -> Annotations:
        self._require_fitted()
        wanted = [*self._tagger.templates.columns, *self._chunker.templates.columns, "word", "suffix2"]
        columns = spelling_columns(tokens, wanted) | self._classes.columns(tokens)
        bounds = tokens.sentence_bounds
        tags = Labels(self.tags_, self._tagger.lattice(columns, bounds).viterbi())
        columns["tag"] = tags.keys()
        chunks = self._chunker.lattice(columns, bounds, **VALID)
        return Annotations(tokens, tags, chunks.viterbi(), *self._dependencies.parse(columns, tags, bounds))

    def _fit_tagger(self, columns: Columns, bounds: Array, tags: Labels) -> Labeller:
        settings = Settings(c2=0.3, delta=1e-3, all_possible_transitions=True, n_jobs=self.n_jobs)
        return Labeller.fit(TAG_TEMPLATES, columns, bounds, tags.ids, len(tags.names), settings)

    def _held_out_tags(self, columns: Columns, bounds: Array, gold: Labels, folds: Array) -> Labels:
        """Tag each fold with a tagger that has not seen it, so that the parser learns from real mistakes."""
        predicted, lengths = gold.ids.copy(), np.diff(bounds)
        for fold in np.unique(folds) if folds.any() else []:
            held = (folds == fold)[owners_of(bounds)]
            rest = {name: column[~held] for name, column in columns.items()}
            tagger = self._fit_tagger(
                rest, bounds_of(lengths[folds != fold]), Labels(gold.names, gold.ids[~held])
            )
            predicted[held] = tagger.lattice(columns, bounds).viterbi()[held]
        return Labels(gold.names, predicted)

    def _state(self) -> State:
        self._require_fitted()
        return {
            "params": self.get_params(),
            "tags": self.tags_,
            "classes": self._classes.to_state(),
            "tagger": self._tagger.to_state(),
            "chunker": self._chunker.to_state(),
            "dependencies": self._dependencies.to_state(),
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        parser, columns = cls(**state["params"]), [*SPELLING_COLUMNS, *CLASS_COLUMNS]
        parser.tags_ = stored_strings(state, "tags")
        parser._classes = WordTable.from_state(state["classes"], CLASS_COLUMNS)
        parser._tagger = Labeller.from_state(state["tagger"], len(parser.tags_), columns)
        parser._chunker = Labeller.from_state(state["chunker"], len(CHUNK_NAMES), [*columns, "tag"])
        parser._dependencies = DependencyModel.from_state(state["dependencies"])
        return parser


def load_parser(path: StrPath | None) -> BaseParser:
    """A saved parser of any kind, or by default the bundled one."""
    return Parser.pretrained() if path is None else load_as(BaseParser, path)


@cache
def _bundled() -> Parser:
    return load_as(Parser, bundled("parser"))


def careless(tree: Tree) -> Tree:
    """The sentence as it would be typed in a hurry: in lower case, and without punctuation."""
    governors = set(tree.heads)
    kept = [at for at, tag in enumerate(tree.tags) if tag != "PUNCT" or at in governors or tree.heads[at] < 0]
    renumbered = {old: new for new, old in enumerate(kept)} | {-1: -1}
    return Tree(
        [tree.words[at].lower() for at in kept],
        [tree.tags[at] for at in kept],
        [renumbered[tree.heads[at]] for at in kept],
        [tree.relations[at] for at in kept],
    )
