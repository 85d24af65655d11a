"""The interface that every syntax back end shares."""

from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np

from mcx._estimator import Estimator
from mcx._types import StrPath
from mcx.datasets.conllu import Tree, read_conllu
from mcx.syntax.annotations import Annotations
from mcx.text.tokens import Tokens, check_texts, tokenize


class BaseParser(Estimator):
    def parse(self, texts: Iterable[str]) -> Annotations:
        """Tokenise, tag, chunk and parse texts.

        Parameters
        ----------
        texts : iterable of str
            Each may hold several sentences.

        Returns
        -------
        Annotations
            A sequence with one list of `Word` for each text. A word has ``text``, ``span``, ``tag``,
            ``chunk``, ``head`` and ``relation``. Its head is an index into that list, or None for a root.
        """
        return self._parse(check_texts(texts), getattr(self, "n_jobs", 1))

    def score(self, path: StrPath) -> dict[str, float]:
        """Measure accuracy on a CoNLL-U file, from its words alone.

        Parameters
        ----------
        path : path
            A treebank with the true tags and trees.

        Returns
        -------
        dict of str to float
            The shares of words with the right tag ("upos"), the right head ("uas"), and the right head and
            relation ("las"). Punctuation counts, and subtypes of relations do not.
        """
        return self._score_trees(read_conllu(path))

    def _score_trees(self, trees: Sequence[Tree]) -> dict[str, float]:
        gold = annotations_of(trees)
        predicted = self._annotate(gold.tokens)
        attached = predicted.heads == gold.heads
        return {
            "upos": float(np.mean(predicted.tags.strings() == gold.tags.strings())),
            "uas": float(np.mean(attached)),
            "las": float(np.mean(attached & (predicted.relations.strings() == gold.relations.strings()))),
        }

    def _faster(self) -> Self:
        """A version that gives up a little accuracy for speed, if there is one."""
        return self

    def _parse(self, texts: list[str], n_jobs: int | None) -> Annotations:
        return self._annotate(tokenize(texts, n_jobs))

    def _annotate(self, tokens: Tokens) -> Annotations:
        raise NotImplementedError


def annotations_of(trees: Sequence[Tree]) -> Annotations:
    """A treebank's own words and syntax."""
    return Annotations.from_trees(Tokens.from_sentences([tree.words for tree in trees]), trees)
