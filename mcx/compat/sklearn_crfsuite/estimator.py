"""sklearn-crfsuite's estimator: a `Trainer`, the file that it writes, and a `Tagger`."""

import inspect
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from mcx._types import Array, StrPath
from mcx.compat.pycrfsuite import Tagger
from mcx.compat.pycrfsuite._dumpparser import ParsedDump
from mcx.compat.pycrfsuite._parameters import OUR_NAMES
from mcx.compat.sklearn_crfsuite._fileresource import FileResource
from mcx.compat.sklearn_crfsuite.metrics import flat_accuracy_score
from mcx.compat.sklearn_crfsuite.trainer import LinePerIterationTrainer
from mcx.crf.labels import in_step


class CRF(BaseEstimator):
    """A linear-chain CRF that behaves as ``sklearn_crfsuite.CRF`` does. `mcx.CRF` can do more.

    Parameters
    ----------
    algorithm, min_freq, all_possible_states, all_possible_transitions, c1, c2, max_iterations, num_memories
    epsilon, period, delta, linesearch, max_linesearch, pa_type, c, error_sensitive, averaging, variance, gamma
    calibration_eta, calibration_rate, calibration_samples, calibration_candidates, calibration_max_trials
        As for `mcx.CRF`, but a parameter of another algorithm is an error.
    verbose : bool, default False
        Print the log of `fit`.
    model_filename : path, optional
        A model in CRFsuite's format, to use until `fit` replaces it. By default it is a temporary file.
    keep_tempfiles : bool, default False
        Leave that temporary file behind.
    trainer_cls : subclass of mcx.compat.pycrfsuite.Trainer, optional

    Attributes
    ----------
    tagger_ : Tagger
        Like all the fitted attributes, it is None without a model.
    modelfile
        Its ``name`` is the model's path.
    training_log_ : TrainLogParser
    """

    def __init__(
        self,
        algorithm: Any = None,
        min_freq: Any = None,
        all_possible_states: Any = None,
        all_possible_transitions: Any = None,
        c1: Any = None,
        c2: Any = None,
        max_iterations: Any = None,
        num_memories: Any = None,
        epsilon: Any = None,
        period: Any = None,
        delta: Any = None,
        linesearch: Any = None,
        max_linesearch: Any = None,
        calibration_eta: Any = None,
        calibration_rate: Any = None,
        calibration_samples: Any = None,
        calibration_candidates: Any = None,
        calibration_max_trials: Any = None,
        pa_type: Any = None,
        c: Any = None,
        error_sensitive: Any = None,
        averaging: Any = None,
        variance: Any = None,
        gamma: Any = None,
        verbose: bool = False,
        model_filename: StrPath | None = None,
        keep_tempfiles: bool = False,
        trainer_cls: Any = None,
    ) -> None:
        arguments = locals()
        for name in inspect.signature(CRF).parameters:
            setattr(self, name, arguments[name])
        self.modelfile = FileResource(model_filename, keep_tempfiles, ".crfsuite", "model")
        self.training_log_ = None

    _tagger: Tagger | None = None
    _info_cached: ParsedDump | None = None

    def fit(self, X: Iterable[Any], y: Iterable[Any], X_dev: Any = None, y_dev: Any = None) -> Self:
        """Train. If that fails, an earlier model stays.

        Parameters
        ----------
        X : iterable of sequences
            A token is a dict of features or a list of strings.
        y : iterable of lists of str
        X_dev, y_dev : optional
            Held-out data, scored in `training_log_` at each iteration.

        Returns
        -------
        self
        """
        if (X_dev is None) != (y_dev is None):
            raise ValueError("pass both X_dev and y_dev, or neither")
        trainer, has_tokens = self._get_trainer(), False
        for group, (sequences, labels, name) in enumerate([(X, y, "y"), (X_dev, y_dev, "y_dev")]):
            for index, (xseq, yseq) in enumerate(
                () if sequences is None else in_step(sequences, labels, name)
            ):
                try:
                    trainer.append(xseq, own := list(yseq), group)
                    has_tokens |= bool(own) and group == 0
                except ValueError as error:
                    raise ValueError(f"{name.replace('y', 'X')}[{index}]: {error}") from None
        if not has_tokens:
            raise ValueError("there is nothing to train on: no sequence has a token")
        file = (
            FileResource(None, self.modelfile.keep_tempfiles, ".crfsuite", "model")
            if self.modelfile.auto
            else self.modelfile
        )
        file.ensure_name()
        trainer.train(file.name, holdout=-1 if X_dev is None else 1)
        self.modelfile, self.training_log_, self._tagger, self._info_cached = (
            file,
            trainer.logparser,
            None,
            None,
        )
        return self

    def predict(self, X: Iterable[Any]) -> Array:
        """Find the most probable labels of each sequence.

        Parameters
        ----------
        X : iterable of sequences

        Returns
        -------
        array of objects
            A list of labels for each sequence; or two dimensions, if they all have one length.
        """
        return np.array([self.predict_single(xseq) for xseq in X], dtype=object)

    def predict_single(self, xseq: Any) -> list[str]:
        """`predict` for one sequence.

        Parameters
        ----------
        xseq : sequence

        Returns
        -------
        list of str
        """
        return (self._tagger or self._opened()).tag(xseq)

    def predict_marginals(self, X: Iterable[Any]) -> Array:
        """Give each label's probability at each token.

        Parameters
        ----------
        X : iterable of sequences

        Returns
        -------
        array of objects
            Shaped as for `predict`, with ``{label: probability}`` for each token.
        """
        return np.array([self.predict_marginals_single(xseq) for xseq in X], dtype=object)

    def predict_marginals_single(self, xseq: Any) -> list[dict[str, float]]:
        """`predict_marginals` for one sequence.

        Parameters
        ----------
        xseq : sequence

        Returns
        -------
        list of dict
        """
        tagger = self._opened()
        tagger.set(xseq)
        labels = tagger.labels()
        return [dict(zip(labels, row, strict=True)) for row in tagger._scored_sequence().marginals]

    def score(self, X: Iterable[Any], y: Iterable[Any]) -> float:
        """Give the share of tokens whose label is right.

        Parameters
        ----------
        X : iterable of sequences
        y : iterable of lists of str

        Returns
        -------
        float
        """
        return flat_accuracy_score(y, self.predict(X))

    @property
    def tagger_(self) -> Tagger | None:
        if self._tagger is None and self.modelfile.name is not None:
            (tagger := Tagger()).open(self.modelfile.name)
            self._tagger = tagger
        return self._tagger

    @property
    def classes_(self) -> list[str] | None:
        return None if self.tagger_ is None else self.tagger_.labels()

    @property
    def size_(self) -> int | None:
        """The bytes of the model's file."""
        return None if self.tagger_ is None else self.tagger_._stored_model().header.size

    @property
    def num_attributes_(self) -> int | None:
        return None if self.tagger_ is None else len(self.tagger_._stored_model().attributes)

    @property
    def attributes_(self) -> list[str] | None:
        """The names of the attributes that have a weight."""
        return None if self.tagger_ is None else self.tagger_._stored_model().attributes.tolist()

    @property
    def state_features_(self) -> dict[tuple[str, str], float] | None:
        """``{(attribute, label): weight}``."""
        return None if self._info is None else self._info.state_features

    @property
    def transition_features_(self) -> dict[tuple[str, str], float] | None:
        """``{(label, next label): weight}``."""
        return None if self._info is None else self._info.transitions

    @property
    def _info(self) -> ParsedDump | None:
        if self._info_cached is None and self.tagger_ is not None:
            self._info_cached = self.tagger_.info()
        return self._info_cached

    def _opened(self) -> Tagger:
        if self.tagger_ is None:
            raise NotFittedError("this CRF is not fitted yet; call fit first")
        return self.tagger_

    def _get_trainer(self) -> Any:
        given = vars(self)
        params = {name: given[ours] for name, ours in OUR_NAMES.items() if given[ours] is not None}
        kind = given["trainer_cls"] or LinePerIterationTrainer
        return kind(algorithm=given["algorithm"], params=params, verbose=given["verbose"])

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_tagger": None, "_info_cached": None}
