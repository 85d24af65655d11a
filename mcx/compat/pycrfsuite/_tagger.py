"""python-crfsuite's `Tagger`."""

import math
import os
import sys
from collections.abc import Iterable
from contextlib import closing
from typing import Any, Self

import numpy as np

from mcx._ext.attributes import ItemReader
from mcx._ext.single import SingleTagger
from mcx._forks import cached_property
from mcx._types import Array, StrPath, bounds_of
from mcx.compat.pycrfsuite._dumpparser import ParsedDump, describe, dump_lines
from mcx.compat.pycrfsuite._items import as_label, read_items
from mcx.crf.crfsuite import Stored, parse_crfsuite_model, read_crfsuite_model
from mcx.crf.sequences import Sequences
from mcx.crf.weights import MAX_MAGNITUDE

_NO_ITEMS = read_items([])
_CLOSED = "the tagger has no model; call open first"


class _Scored:
    """A sequence's lattice, and what is asked of it again and again."""

    def __init__(self, model: Stored, items: ItemReader) -> None:
        entries = items.number_attributes(model.attributes, False)
        sequences = Sequences(*entries, bounds_of([items.n_tokens]), len(model.attributes))
        self.items, self.lattice = items, model.weights.lattice(sequences, exact=True)

    @cached_property
    def marginals(self) -> list[list[float]]:
        return self.lattice.marginals().tolist()

    @cached_property
    def log_partition(self) -> float:
        return float(self.lattice.log_partitions()[0])

    def probability(self, path: Array) -> float:
        score = self.lattice.scores[np.arange(len(path)), path].sum()
        return math.exp(
            min(0, score + self.lattice.transitions[path[:-1], path[1:]].sum() - self.log_partition)
        )


class Tagger:
    """Labels sequences with a model in CRFsuite's format.

    It remembers the last sequence, for `marginal` and `probability`. Threads may share one for ``tag(xseq)`` alone.
    """

    __model: Stored | None = None
    __single: SingleTagger | None = None
    __items: ItemReader = _NO_ITEMS
    __scored: _Scored | None = None

    def open(self, name: StrPath) -> "closing[Self]":
        """Read a model file, which is not needed afterwards.

        Parameters
        ----------
        name : path

        Returns
        -------
        context manager
            It gives the tagger, and closes it in the end.
        """
        return self._holding(read_crfsuite_model(os.fsdecode(name)))

    def open_inmemory(self, value: bytes) -> "closing[Self]":
        """Read a model from memory.

        Parameters
        ----------
        value : bytes
            The content of a model file.

        Returns
        -------
        context manager
            As for `open`.
        """
        return self._holding(parse_crfsuite_model(bytes(value)))

    def close(self) -> None:
        """Forget the model."""
        self.__model, self.__single, self.__items, self.__scored = None, None, _NO_ITEMS, None

    def labels(self) -> list[str]:
        """List the model's labels.

        Returns
        -------
        list of str
        """
        return list(self._stored_model().labels)

    def set(self, xseq: Iterable[Any] | ItemReader) -> None:
        """Make a sequence the current one.

        Parameters
        ----------
        xseq : list of tokens, or ItemSequence
        """
        self._stored_model()
        self.__items = read_items(xseq)

    def tag(self, xseq: Iterable[Any] | ItemReader | None = None) -> list[str]:
        """Find the most probable labels.

        Parameters
        ----------
        xseq : list of tokens, or ItemSequence, optional
            It becomes the current sequence, which is the default.

        Returns
        -------
        list of str
        """
        if self.__single is None:
            raise ValueError(_CLOSED)
        items = self.__items = self.__items if xseq is None else read_items(xseq)
        return self.__single.tag(items)

    def probability(self, yseq: Iterable[str]) -> float:
        """Say how probable a labelling of the current sequence is.

        Parameters
        ----------
        yseq : list of str
            A label for each token.

        Returns
        -------
        float
            0 if the sequence is empty.
        """
        scored, labels = self._scored_sequence(), list(yseq)
        if not self.__items.n_tokens:
            return 0.0
        if len(labels) != self.__items.n_tokens:
            raise ValueError(
                f"the sequence has {self.__items.n_tokens} tokens, but there are {len(labels)} labels"
            )
        return scored.probability(np.array([self._number_of(label) for label in labels]))

    def marginal(self, y: str, pos: int) -> float:
        """Say how probable a label is at one token of the current sequence.

        Parameters
        ----------
        y : str
        pos : int
            Counted from 0.

        Returns
        -------
        float
            0 if the sequence is empty.
        """
        scored = self._scored_sequence()
        if not self.__items.n_tokens:
            return 0.0
        if not 0 <= pos < self.__items.n_tokens:
            raise ValueError(f"there is no token {pos} in a sequence of {self.__items.n_tokens}")
        return scored.marginals[int(pos)][self._number_of(y)]

    def info(self) -> ParsedDump:
        """Describe the model.

        Returns
        -------
        ParsedDump
            With `header`, `labels`, `attributes`, `transitions` and `state_features`.
        """
        return describe(self._stored_model(RuntimeError))

    def dump(self, filename: StrPath | None = None) -> None:
        """Write the model as text, as ``crfsuite dump`` does.

        Parameters
        ----------
        filename : path, optional
            Standard output by default.
        """
        lines = dump_lines(self.info())
        if filename is None:
            sys.stdout.writelines(lines)
            return
        with open(filename, "w", encoding="utf-8", errors="surrogatepass", newline="") as file:
            file.writelines(lines)

    def _holding(self, model: Stored) -> "closing[Self]":
        self.close()
        self.__numbers = {label: number for number, label in enumerate(model.labels)}
        self.__model, self.__single = (
            model,
            SingleTagger(model.attributes, model.weights, model.labels, MAX_MAGNITUDE),
        )
        return closing(self)

    def _stored_model(self, error: type[Exception] = ValueError) -> Stored:
        if self.__model is None:
            raise error(_CLOSED)
        return self.__model

    def _scored_sequence(self) -> _Scored:
        if self.__scored is None or self.__scored.items is not self.__items:
            self.__scored = _Scored(self._stored_model(), self.__items)
        return self.__scored

    def _number_of(self, label: Any) -> int:
        try:
            return self.__numbers[label if type(label) is str else as_label(label)]
        except KeyError:
            raise RuntimeError(f"{label!r:.60} is not one of the model's labels") from None
