"""The public CRF: sklearn-crfsuite's interface, and what it lacks."""

import os
import tempfile
from collections.abc import Iterable, Sequence
from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np

from mcx._archive import State, load_as, require
from mcx._errors import warn_unconverged
from mcx._estimator import Estimator
from mcx._ext.tables import StringTable
from mcx._files import replacing
from mcx._types import Array, StrPath
from mcx.crf.crfsuite import crfsuite_bytes, is_crfsuite_model, read_crfsuite_model
from mcx.crf.encoders import ItemEncoder, length_of, numbered
from mcx.crf.labels import Labellings, flattened
from mcx.crf.log import TrainingLog
from mcx.crf.model import Model


class CRF(Estimator):
    """A linear-chain conditional random field, with CRFsuite's objective and sklearn-crfsuite's interface.

    Training minimises ``Σ -log p(y|x) + c1·‖w‖₁ + c2·‖w‖₂²``. A sequence is a list of feature dicts or of
    lists of strings, a dense or sparse array with a row for each token, or, with `templates`, a list of
    rows of strings. None stands for the default of any parameter.

    Parameters
    ----------
    algorithm : {"lbfgs", "l2sgd", "ap", "pa", "arow"}, default "lbfgs"
        L-BFGS, which becomes OWL-QN when ``c1 > 0``; stochastic gradient descent on the same objective, without
        `c1`; the averaged perceptron; passive-aggressive; or AROW. Each ignores the others' parameters.
    min_freq : float, default 0
        Keep only the weights whose summed value in the training data reaches this.
    all_possible_states, all_possible_transitions : bool, default False
        Also give weights to pairs that the training data never show.
    c1, c2 : float, default 0 and 1
        The L1 and L2 penalties.
    max_iterations : int, optional
        Unlimited for "lbfgs", 1000 for "l2sgd", and 100 for the others.
    num_memories : int, default 10
        The steps that L-BFGS remembers.
    epsilon : float, optional
        Stop when ``‖gradient‖ / max(1, ‖w‖)`` is this small: 1e-5 for "lbfgs". For "ap", "pa" and "arow" it limits
        a sequence's mean loss, and is 0.
    period, delta : int and float, default 10 and 1e-5
        Stop when `period` iterations gain less than the share `delta` of the objective; 1e-6 for "l2sgd".
    max_linesearch : int, default 20
        The trials that a line search may make.
    calibration_eta, calibration_rate : float, default 0.1 and 2
        The first learning rate that "l2sgd" tries, and the factor between its trials.
    calibration_samples, calibration_candidates, calibration_max_trials : int, default 1000, 10 and 20
        The sequences of a trial, the helpful rates to try in each direction, and a limit on the trials.
    pa_type, c : int and float, default 1 and 1
        Type 0 of "pa" has no slack. Type 1 limits a step to `c`, and type 2 damps it more as `c` falls.
    error_sensitive, averaging : bool, default True
        Whether "pa" wants a wider margin for more errors, and whether it averages its weights over time.
    variance, gamma : float, default 1
        The first variance of each weight in "arow", and how much it damps a step.
    verbose : bool, default False
        Print a line for each iteration.
    model_filename : path, optional
        A model of mcx or CRFsuite to use until `fit` is called. `fit` saves its model there.
    n_jobs : int, default -1
        Threads; -1 is every core. No result depends on it.
    templates : list of str, optional
        Patterns such as ``"0[-1]|0[0]"``, which join a row's columns at offsets from the token.
    warm_start : bool, default False
        Start `fit` from the present weights.
    linesearch, keep_tempfiles
        Accepted as sklearn-crfsuite's, without effect.
    trainer_cls : None
        Any other value is refused.

    Attributes
    ----------
    classes_ : list
        The labels, in order of first appearance.
    objective_ : float or None
        The final training objective; None for an imported model.
    n_iter_ : int or None
    training_log_
        Its ``iterations`` hold a dict for each iteration of the last `fit`.

    Examples
    --------
    >>> import mcx
    >>> X = [[{"word": "hot"}, {"word": "soup"}], [{"word": "soup"}]]
    >>> mcx.CRF(c2=0.1).fit(X, [["O", "B"], ["B"]]).predict(X)
    [['O', 'B'], ['B']]
    """

    def __init__(
        self,
        algorithm: str | None = None,
        min_freq: float | None = None,
        all_possible_states: bool | None = None,
        all_possible_transitions: bool | None = None,
        c1: float | None = 0.0,
        c2: float | None = 1.0,
        max_iterations: int | None = None,
        num_memories: int | None = None,
        epsilon: float | None = None,
        period: int | None = None,
        delta: float | None = None,
        linesearch: str | None = None,
        max_linesearch: int | None = None,
        calibration_eta: float | None = None,
        calibration_rate: float | None = None,
        calibration_samples: int | None = None,
        calibration_candidates: int | None = None,
        calibration_max_trials: int | None = None,
        pa_type: int | None = None,
        c: float | None = None,
        error_sensitive: bool | None = None,
        averaging: bool | None = None,
        variance: float | None = None,
        gamma: float | None = None,
        verbose: bool = False,
        model_filename: StrPath | None = None,
        keep_tempfiles: bool = False,
        trainer_cls: None = None,
        *,
        n_jobs: int | None = -1,
        templates: Sequence[str] | None = None,
        warm_start: bool = False,
    ) -> None:
        arguments = locals()
        for name in CRF._defaults():
            setattr(self, name, arguments[name])

    n_jobs: int | None
    model_filename: StrPath | None
    templates: Sequence[str] | None
    warm_start: bool
    _model: Model | None = None
    _is_clone = False
    _fitted_parts = ("_model",)

    @classmethod
    def from_crfsuite(cls, path: StrPath) -> Self:
        """Read a model that CRFsuite, python-crfsuite or sklearn-crfsuite wrote.

        Parameters
        ----------
        path : path
            CRFsuite's binary model file.

        Returns
        -------
        CRF
            Fitted, with default parameters. Its `objective_` and `n_iter_` are None.

        Raises
        ------
        ModelFileError
            If the file is damaged or is no such model.
        """
        _, labels, attributes, weights = read_crfsuite_model(path)
        return cls()._holding(Model(ItemEncoder(attributes), labels, weights), None, None)

    def to_crfsuite(self, path: StrPath) -> None:
        """Write the model in CRFsuite's format, for its own tagger. The labels must be strings.

        Parameters
        ----------
        path : path
            A file that is already there is replaced. Its attributes are those of `attributes_`, so a model with
            templates or arrays must be given tokens that spell those names.
        """
        model = self._fitted()
        content = crfsuite_bytes(model.classes, StringTable(model.encoder.names()), model.weights)
        with replacing(path) as file:
            file.write(content)

    def fit(
        self,
        X: Iterable[Any],
        y: Iterable[Any],
        X_dev: Any = None,
        y_dev: Any = None,
        *,
        sample_weight: Any = None,
    ) -> Self:
        """Train.

        Parameters
        ----------
        X : iterable of sequences
            It is read once, and no token is kept, so it may be a generator.
        y : iterable of lists of labels
            In place of a label, None means unknown, and a set holds the labels that are possible.
        X_dev, y_dev : optional
            Held-out data, whose accuracy is logged at each iteration.
        sample_weight : list of float, optional
            How many times each sequence counts.

        Returns
        -------
        self
        """
        from mcx.crf.fitting import fit_model  # tagging needs none of the training code

        path = self.model_filename
        if path is not None and os.path.isfile(path) and is_crfsuite_model(path):
            raise ValueError(
                f"fit would replace the CRFsuite model {path} with an mcx one; change model_filename"
            )
        previous = self._fitted() if self.warm_start and self.__sklearn_is_fitted__() else None
        params = {name: getattr(self, name, default) for name, default in CRF._defaults().items()}
        model, fit, self.training_log_ = fit_model(params, (X, y), (X_dev, y_dev), sample_weight, previous)
        self._holding(model, fit.objective, fit.iterations)
        if path is not None:
            self.save(path)
        if not fit.converged:
            warn_unconverged(f"the CRF stopped before it converged: {fit.problem}")
        return self

    def predict(self, X: Iterable[Any], *, allowed: Any = None, bio: bool = False) -> list[list[Any]]:
        """Return the most probable labels of each sequence.

        Parameters
        ----------
        X : iterable of sequences
        allowed : list, optional
            Shaped like `y`: for each token a label, a set of labels, or None for any.
        bio : bool
            Allow only valid BIO, where ``I-x`` follows ``B-x`` or ``I-x``.

        Returns
        -------
        list of lists of labels
            One label for each token.
        """
        model = self._fitted()
        return self._for_caller(
            model.decode(model.best_labels, X, self.n_jobs, allowed=allowed, bio=bio, exact=False)
        )

    def predict_single(self, xseq: Any, *, allowed: Any = None, bio: bool = False) -> list[Any]:
        """`predict` for one sequence.

        Parameters
        ----------
        xseq : sequence
        allowed : list, optional
            For each token a label, a set of labels, or None for any.
        bio : bool, default False
            Allow only valid BIO.

        Returns
        -------
        list of labels
            One for each token.
        """
        tagger = (self._model or self._fitted()).single_tagger
        if tagger is not None and type(xseq) is list and allowed is None and not bio:
            try:
                return tagger.tag(xseq)
            except ValueError as error:
                raise ValueError(f"sequence 0, {error}") from None
        return self.predict([xseq], allowed=None if allowed is None else [allowed], bio=bio)[0]

    def predict_marginals(
        self, X: Iterable[Any], *, allowed: Any = None, bio: bool = False
    ) -> list[list[dict[Any, float]]]:
        """Return each label's probability at each token.

        Parameters
        ----------
        X : iterable of sequences
        allowed, bio
            The constraints of `predict`. The probabilities are conditional on them.

        Returns
        -------
        list of lists of dict
            For each token, ``{label: probability}`` over all of `classes_`, summing to 1.

        Examples
        --------
        >>> X = [[{"word": "hot"}, {"word": "soup"}], [{"word": "soup"}]]
        >>> crf = mcx.CRF(c2=0.1).fit(X, [["O", "B"], ["B"]])
        >>> hot, soup = crf.predict_marginals(X)[0]
        >>> {label: round(probability, 1) for label, probability in soup.items()}
        {'O': 0.1, 'B': 0.9}
        """
        model = self._fitted()
        return model.decode(model.marginals, X, self.n_jobs, allowed=allowed, bio=bio)

    def predict_marginals_single(
        self, xseq: Any, *, allowed: Any = None, bio: bool = False
    ) -> list[dict[Any, float]]:
        """`predict_marginals` for one sequence.

        Parameters
        ----------
        xseq : sequence
        allowed, bio
            As for `predict_single`.

        Returns
        -------
        list of dict
            For each token, ``{label: probability}``.
        """
        return self.predict_marginals([xseq], allowed=None if allowed is None else [allowed], bio=bio)[0]

    def predict_nbest(
        self, X: Iterable[Any], n: int, *, allowed: Any = None, bio: bool = False
    ) -> list[list[tuple[list[Any], float]]]:
        """Return the most probable labellings of each sequence.

        Parameters
        ----------
        X : iterable of sequences
        n : int
            How many to return for each sequence, at most.
        allowed, bio
            The constraints of `predict`. The probabilities are conditional on them.

        Returns
        -------
        list of lists of (labels, probability)
            For each sequence, best first.
        """
        if not isinstance(n, Integral) or n < 1:
            raise ValueError(f"n must be a whole number, 1 or more, not {n!r}")
        model = self._fitted()
        return model.decode(partial(model.best_few, int(n)), X, self.n_jobs, allowed=allowed, bio=bio)

    def predict_spans(
        self, X: Iterable[Any], *, allowed: Any = None
    ) -> list[list[tuple[int, int, str, float]]]:
        """Return the chunks of each sequence's best valid BIO labelling.

        Parameters
        ----------
        X : iterable of sequences
        allowed : list, optional
            As for `predict`.

        Returns
        -------
        list of lists of (start, end, kind, probability)
            A chunk is the tokens ``start:end``, and its kind is the ``x`` of ``B-x``. The probability is that
            of exactly this chunk, which neither starts earlier nor goes on.
        """
        model = self._fitted()
        return model.decode(model.best_chunks, X, self.n_jobs, allowed=allowed, bio=True)

    def sequence_probability(self, X: Iterable[Any], y: Iterable[Any], *, log: bool = False) -> Array:
        """Return p(y|x) for each sequence.

        Parameters
        ----------
        X : iterable of sequences
        y : iterable of lists of labels
            As in `fit`, it may be partial. All the labellings that it admits then count.
        log : bool, default False
            Return natural logarithms, which do not underflow on long sequences.

        Returns
        -------
        array
            One float for each sequence.
        """
        model = self._fitted()
        logs = np.array(model.decode(model.log_probabilities, X, self.n_jobs, y=y))
        return logs if log else np.exp(logs)

    def span_probability(self, xseq: Any, start: int, labels: Sequence[Any]) -> float:
        """Return the probability that the tokens from `start` on carry `labels`, whatever the others do.

        Parameters
        ----------
        xseq : sequence
        start : int
            The first token, counted from 0.
        labels : list of labels
            One for each token of the span, which must fit in the sequence.

        Returns
        -------
        float
        """
        ((_, sequence),) = numbered([xseq])
        after = length_of(sequence) - start - len(labels)
        if start < 0 or after < 0:
            raise ValueError(
                f"{len(labels)} labels from token {start} do not fit in {length_of(sequence)} tokens"
            )
        return float(
            self.sequence_probability([sequence], [[None] * start + list(labels) + [None] * after])[0]
        )

    def score(self, X: Iterable[Any], y: Iterable[Any]) -> float:
        """Return the share of tokens whose label is right, among those whose label is given.

        Parameters
        ----------
        X : iterable of sequences
        y : iterable of lists of labels
            As in `fit`. A token with None is left out, and any label of a set is right.

        Returns
        -------
        float
            From 0 to 1.
        """
        pairs = zip(*flattened(y, self.predict(X)), strict=True)
        right = [
            found in given if isinstance(given, set | frozenset | list) else found == given
            for given, found in pairs
            if given is not None
        ]
        if not right:
            raise ValueError("there is nothing to score: no token has a label")
        return float(np.mean(right))

    @property
    def classes_(self) -> list[Any]:
        return list(self._fitted().classes)

    @property
    def attributes_(self) -> list[str]:
        """The names of the attributes that have a weight."""
        return self._fitted().encoder.names()

    @property
    def num_attributes_(self) -> int:
        return len(self._fitted().encoder)

    @property
    def state_features_(self) -> dict[tuple[str, Any], float]:
        """``{(attribute, label): weight}``, without zeros."""
        return self._fitted().state_features

    @property
    def transition_features_(self) -> dict[tuple[Any, Any], float]:
        """``{(label, next label): weight}``, without zeros."""
        return self._fitted().transition_features

    @property
    def size_(self) -> int:
        """The bytes of the file that `save` writes."""
        with tempfile.TemporaryDirectory() as folder:
            self.save(path := os.path.join(folder, "model"))
            return os.path.getsize(path)

    def __sklearn_clone__(self) -> Self:
        twin = super().__sklearn_clone__()
        twin._is_clone = True
        return twin

    def _for_caller(self, labels: list[list[Any]]) -> list[list[Any]]:
        """scikit-learn's `cross_val_predict` joins what clones predict with NumPy. Other callers get a plain list."""
        return Labellings(labels) if self._is_clone else labels

    def __sklearn_is_fitted__(self) -> bool:
        return self._model is not None or (
            self.model_filename is not None and os.path.isfile(self.model_filename)
        )

    def _fitted(self) -> Model:
        if self._model is None and self.model_filename is not None and os.path.isfile(self.model_filename):
            path = self.model_filename
            stored = CRF.from_crfsuite(path) if is_crfsuite_model(path) else load_as(CRF, path)
            self._holding(stored._fitted(), stored.objective_, stored.n_iter_)
        if self._model is None and self.model_filename is not None:
            from sklearn.exceptions import NotFittedError

            raise NotFittedError(f"this CRF is not fitted, and there is no file {self.model_filename}")
        self._require_fitted()
        assert self._model is not None
        return self._model

    def _holding(self, model: Model, objective: float | None, iterations: int | None) -> Self:
        self.objective_, self.n_iter_, self._model = objective, iterations, model
        return self

    def __getstate__(self) -> Any:
        version, attributes, state = super().__getstate__()
        if (log := attributes.get("training_log_")) is not None:
            attributes["training_log_"] = log.iterations
        return version, attributes, state

    def __setstate__(self, pickled: Any) -> None:
        super().__setstate__(pickled)
        if isinstance(iterations := vars(self).get("training_log_"), list):
            self.training_log_ = TrainingLog(iterations)

    def _state(self) -> State:
        model = self._fitted().to_state()
        params = {name: getattr(self, name, default) for name, default in CRF._defaults().items()}
        del params["model_filename"]  # a loaded model must not be able to choose a file to overwrite
        return {"params": params, "model": model, "objective": self.objective_, "iterations": self.n_iter_}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        require("model_filename" not in state["params"], "it names a file")
        return cls(**state["params"])._holding(
            Model.from_state(state["model"]), state["objective"], state["iterations"]
        )
