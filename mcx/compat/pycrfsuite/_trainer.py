"""python-crfsuite's `Trainer`."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np

from mcx._ext.attributes import ItemReader
from mcx._ext.tables import StringTable
from mcx._parallel import thread_count
from mcx._types import Array, StrPath, bounds_of, items_in
from mcx.compat.pycrfsuite._items import as_label, read_items
from mcx.compat.pycrfsuite._logparser import TrainLogParser
from mcx.compat.pycrfsuite._parameters import HELP, Parameters
from mcx.crf.crfsuite import crfsuite_bytes
from mcx.crf.encoders import BATCH_TOKENS
from mcx.crf.labels import LabelReader
from mcx.crf.sequences import Sequences
from mcx.crf.settings import algorithm_named
from mcx.crf.weights import Weights


class CRFSuiteError(Exception):
    """For programs that catch it. mcx never raises it: its errors are ValueErrors that name their cause."""

    def __init__(self, code: int) -> None:
        super().__init__(code)
        self.code = code


class _Data:
    """The appended sequences. Their attributes are numbered a batch at a time, so that no name is kept twice."""

    def __init__(self) -> None:
        self.attributes, self.labels = StringTable(), LabelReader(grow=True)
        self.groups: list[int] = []
        self._parts: list[Sequences] = []
        self._waiting, self._lengths = read_items([]), list[int]()

    def add(self, items: ItemReader, labels: list[str], group: int) -> None:
        self.labels.read(len(self.groups), labels, items.n_tokens)
        if labels:
            self._waiting.read(items)
            self._lengths.append(len(labels))
            self.groups.append(group)
        if self._waiting.n_tokens >= BATCH_TOKENS:
            self._number()

    def split(self, holdout: int) -> tuple[tuple[Sequences, Array], tuple[Sequences, Array] | None]:
        """The sequences and labels to train on, and those of the group `holdout`."""
        self._number()
        self._parts = [Sequences.joined(self._parts, len(self.attributes))]
        sequences, labels = self._parts[0], np.array(self.labels.codes, np.int32)
        if holdout < 0:
            return (sequences, labels), None
        held = np.array(self.groups) == holdout
        return _chosen(sequences, labels, ~held), _chosen(sequences, labels, held)

    def _number(self) -> None:
        entries = self._waiting.number_attributes(self.attributes, True)
        self._parts.append(Sequences(*entries, bounds_of(self._lengths), len(self.attributes)))
        self._waiting, self._lengths = read_items([]), []


def _chosen(sequences: Sequences, labels: Array, mask: Array) -> tuple[Sequences, Array]:
    tokens, bounds = items_in(sequences.bounds[:-1][mask], np.diff(sequences.bounds)[mask])
    entries, indptr = items_in(sequences.indptr[tokens], np.diff(sequences.indptr)[tokens])
    values = None if sequences.values is None else sequences.values[entries]
    return Sequences(indptr, sequences.attributes[entries], values, bounds, sequences.n_attributes), labels[
        tokens
    ]


class BaseTrainer:
    """Collects sequences, trains on them, and writes the model in CRFsuite's format.

    Parameters
    ----------
    algorithm : {"lbfgs", "l2sgd", "ap", "pa", "arow"}, default "lbfgs"
    params : dict, optional
        For `set_params`.
    verbose : bool, default True
        Print the log.

    Attributes
    ----------
    n_jobs : int, default -1
        The threads of "lbfgs", which python-crfsuite lacks; -1 is every core. No result depends on it.
    """

    verbose: Any = None
    n_jobs: int | None = -1
    __parameters: Parameters  # mangled, since the real class leaves every private name to its subclasses
    __data: _Data

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        trainer = super().__new__(cls)  # a subclass need not call this class's __init__
        trainer.__parameters, trainer.__data = Parameters("lbfgs"), _Data()
        return trainer

    def __init__(
        self, algorithm: str | None = None, params: Mapping[str, Any] | None = None, verbose: bool = True
    ) -> None:
        self.verbose = verbose
        if algorithm is not None:
            self.select(algorithm)
        self.set_params(params or {})

    def append(self, xseq: Iterable[Any] | ItemReader, yseq: Iterable[str], group: int = 0) -> None:
        """Add a sequence. One that is refused leaves the trainer as it was.

        Parameters
        ----------
        xseq : list of tokens, or ItemSequence
        yseq : list of str
            A label for each token.
        group : int, default 0
            What `train` can hold out.
        """
        self.__data.add(read_items(xseq), [as_label(label) for label in yseq], int(group))

    def clear(self) -> None:
        """Forget the sequences."""
        self.__data = _Data()

    def select(self, algorithm: str, type: str = "crf1d") -> None:
        """Choose the algorithm. All parameters go back to its defaults.

        Parameters
        ----------
        algorithm : {"lbfgs", "l2sgd", "ap", "pa", "arow"}
        type : "crf1d"
        """
        if type != "crf1d":
            raise ValueError(f"the only type of model is 'crf1d', not {type!r}")
        self.__parameters = Parameters(algorithm_named(algorithm))

    def train(self, model: StrPath, holdout: int = -1) -> None:
        """Train on the sequences so far, which stay.

        Parameters
        ----------
        model : path
            Where to write the model, or "" for nowhere.
        holdout : int, default -1
            A group to leave out, and to score in the log at each iteration.
        """
        from mcx.compat.pycrfsuite._logwriter import LogWriter  # tagging needs none of the training code
        from mcx.crf.fitting import TRAINERS
        from mcx.crf.training import checked_examples

        algorithm, settings = (
            self.__parameters.algorithm,
            self.__parameters.settings(thread_count(self.n_jobs)),
        )
        (sequences, labels), held_out = self.__data.split(holdout)
        attributes, classes = self.__data.attributes, [*map(str, self.__data.labels.numbers)]
        self._before_train()
        log = LogWriter(self.message, algorithm, self.get_params(), classes, held_out)
        log.start(holdout)
        if sequences.n_tokens:
            fit = TRAINERS[algorithm](
                checked_examples(sequences, labels, len(classes), None, None), settings, None, log
            )
            log.trained(fit)
            weights = fit.weights
        else:  # CRFsuite too writes a model that has no weights
            weights = Weights.from_dense(
                np.zeros((len(attributes), len(classes))), np.zeros((len(classes),) * 2)
            )
        if model:
            # In place, since programs hand over the name of a temporary file that they hold open.
            Path(os.fsdecode(model)).write_bytes(crfsuite_bytes(classes, attributes, weights))
            log.stored(weights)

    def message(self, message: str) -> None:
        """Receive the next piece of the log, and print it if `verbose`. A subclass may do otherwise.

        Parameters
        ----------
        message : str
        """
        if self.verbose:
            print(message, end="")

    def params(self) -> list[str]:
        """List the selected algorithm's parameters.

        Returns
        -------
        list of str
        """
        return list(self.__parameters.values)

    def get(self, name: str) -> Any:
        """Read a parameter.

        Parameters
        ----------
        name : str

        Returns
        -------
        float, int, bool or str
        """
        return self.__parameters.values[self.__parameters.known(name)]

    def set(self, name: str, value: Any) -> None:
        """Change a parameter.

        Parameters
        ----------
        name : str
            One of `params`.
        value
            A number may be given as a string.
        """
        self.__parameters.set(name, value)

    def get_params(self) -> dict[str, Any]:
        """Read all the parameters.

        Returns
        -------
        dict
        """
        return dict(self.__parameters.values)

    def set_params(self, params: Mapping[str, Any]) -> None:
        """Change several parameters.

        Parameters
        ----------
        params : dict
            New values, by name.
        """
        for name, value in params.items():
            self.set(name, value)

    def help(self, name: str) -> str:
        """Describe a parameter.

        Parameters
        ----------
        name : str

        Returns
        -------
        str
        """
        return HELP[self.__parameters.known(name)]

    def _before_train(self) -> None:
        """Subclasses prepare for the log here."""


class Trainer(BaseTrainer):
    """A `BaseTrainer` that parses its log into `logparser`.

    If `verbose`, it gives each part of the log to one of its ``on_`` methods, which print it unless a subclass has
    its own.

    Parameters
    ----------
    algorithm, params, verbose
        As for `BaseTrainer`.
    """

    logparser: Any = None

    def _before_train(self) -> None:
        self.logparser = TrainLogParser()

    def message(self, message: str) -> None:
        parser = self.logparser
        if (event := parser.feed(message)) and self.verbose:
            extras = {"featgen_progress": [parser.featgen_percent], "iteration": [parser.last_iteration]}
            getattr(self, f"on_{event}")(parser.last_log, *extras.get(event, []))

    def on_start(self, log: str) -> None:
        """Print a part of the log.

        Parameters
        ----------
        log : str
        """
        print(log, end="")

    def on_featgen_progress(self, log: str, percent: int) -> None:
        """Print a mark of progress.

        Parameters
        ----------
        log : str
        percent : int
        """
        print(log, end="")

    def on_iteration(self, log: str, info: dict[str, Any]) -> None:
        """Print an iteration's part of the log.

        Parameters
        ----------
        log : str
        info : dict
            Its figures, as in ``logparser.iterations``.
        """
        print(log, end="")

    on_featgen_end = on_prepared = on_prepare_error = on_optimization_end = on_end = on_start
