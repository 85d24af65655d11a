"""Classify whole texts, in a domain other than the one that was labelled."""

from collections.abc import Iterable
from copy import copy
from functools import cache
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from mcx._archive import State, bundled, load_as, require
from mcx._estimator import Estimator
from mcx._ext.tables import StringTable
from mcx._parallel import thread_count
from mcx._softmax import softmax
from mcx._types import POLARITIES, Array
from mcx.sentiment import explanation
from mcx.sentiment.adaptive import AdaptiveModel
from mcx.sentiment.blend import Blend
from mcx.sentiment.explanation import Contribution
from mcx.sentiment.inputs import MAX_CLASSES, check_prior, encode, encode_labels
from mcx.sentiment.languages import find_language
from mcx.sentiment.presence import Corpus
from mcx.sentiment.probability import log_shares
from mcx.sentiment.source import fit_source
from mcx.sentiment.terms import LocalCorpus
from mcx.statements.judgements import Judgements
from mcx.text.tokens import Tokens, check_texts, tokenize

if TYPE_CHECKING:
    from mcx.sentiment.paper import PaperModel

METHODS = ("adaptive", "paper")


class SentimentClassifier(Estimator):
    """Learn classes from the labelled texts of one domain, and adapt to the unlabelled texts of another.

    The classes need not be polarities: any two or more will do, such as topics.

    Parameters
    ----------
    method : "adaptive" or "paper"
        "paper" is the Markov chain of Domeniconi et al. (2015) in its best setting. It is much less accurate,
        and has no `prior`, `adapt`, `lexicon` or `bridges`.
    language : str
        An ISO 639 code such as "de" or "ja". It picks the stemmer and the negators, if it has any.
    prior : sequence or dict of shares, optional
        The target's class balance, in the order of `classes_`. By default it is estimated.
    n_jobs : int
        Threads; -1 is all cores. No result depends on it.

    Attributes
    ----------
    classes_ : array
        The labels, sorted.
    target_prior_ : array
        The class balance that the model expects: `prior`, or the estimate for the target, or if the model is
        not adapted, the source's.

    Examples
    --------
    >>> model = SentimentClassifier.pretrained()
    >>> model.predict(["Not bad at all.", "It broke after a week."]).tolist()
    ['positive', 'negative']
    """

    _kind = "classifier"
    _fitted_parts = ("_model", "_blend")
    _blend: Blend | None = (
        None  # only the bundled model has one. Its `_model` has two classes, even if it has three
    )
    _model: "AdaptiveModel | PaperModel"

    def __init__(
        self, method: str = "adaptive", language: str = "en", prior: Any = None, n_jobs: int | None = -1
    ) -> None:
        self.method = method
        self.language = language
        self.prior = prior
        self.n_jobs = n_jobs

    @classmethod
    def pretrained(cls, neutral: bool = False) -> Self:
        """Load the bundled English model.

        Parameters
        ----------
        neutral : bool
            Add the class "neutral", for texts that are factual, lukewarm or evenly mixed.

        Returns
        -------
        SentimentClassifier
            A fitted one, whose classes are "negative" and "positive", or those and "neutral".
        """
        model = cls()
        model.classes_ = np.array(POLARITIES if neutral else POLARITIES[::2], dtype=object)
        model._model, model._blend = bundled_terms()._model, Blend.pretrained(len(model.classes_))
        return model

    def fit(
        self,
        X: Iterable[str],
        y: Iterable[Any],
        X_target: Iterable[str] | None = None,
        *,
        domains: Iterable[Any] | None = None,
    ) -> Self:
        """Learn from labelled texts.

        Parameters
        ----------
        X : texts
        y : strings or numbers, one per text
        X_target : texts, optional
            Unlabelled texts of the domain to be classified. The model adapts to them, as by `adapt`.
        domains : strings or numbers, one per text, optional
            Where each labelled text comes from. The adaptive method then balances the classes within each
            domain, so that the subject of a domain with many complaints is not learned as a complaint.

        Returns
        -------
        self
        """
        if self.method not in METHODS:
            raise ValueError(f"method must be one of {METHODS}, not {self.method!r}")
        language, texts = find_language(self.language), check_texts(X, "X")
        target = None if X_target is None else check_texts(X_target, "X_target")
        if self.method == "paper":
            return self._fit_paper(texts, y, target or [])
        source = LocalCorpus.of(tokenize(texts, self.n_jobs), language, self.n_jobs)
        if target is None:
            return self._fit_corpora(source, y, None, domains)
        unlabelled = LocalCorpus.of(tokenize(target, self.n_jobs), language, self.n_jobs)
        return self._fit_corpora(source, y, unlabelled, domains)

    def adapt(self, texts: Iterable[str], prior: Any = None) -> Self:
        """Return a new model, adapted to unlabelled texts. The labelled texts are not needed.

        Parameters
        ----------
        texts : texts
            They take the place of any earlier target.
        prior : sequence or dict of shares, optional
            Their class balance. By default it is this model's `prior`, or else is estimated.

        Returns
        -------
        SentimentClassifier
            The new model; this one does not change.

        Warns
        -----
        AdaptationWarning
            If the texts are too few, all of one class, or unrelated. The unadapted model is then returned.
        """
        corpus = self._adaptive("adapt").corpus(tokenize(texts, self.n_jobs), self.n_jobs)
        return self._adapt_corpus(corpus, prior)

    def predict(self, X: Iterable[str]) -> Array:
        """Return the likeliest class of each text.

        Parameters
        ----------
        X : texts

        Returns
        -------
        array
            One of `classes_` for each text.
        """
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def predict_proba(self, X: Iterable[str]) -> Array:
        """Return each text's probability of each of `classes_`. It does not depend on the other texts.

        Parameters
        ----------
        X : texts

        Returns
        -------
        array, texts by classes
            Each row sums to 1.
        """
        self._require_fitted()
        return self._proba_tokens(tokenize(X, self.n_jobs), self.n_jobs)

    def score(self, X: Iterable[str], y: Iterable[Any]) -> float:
        """Return the share of texts that get their label.

        Parameters
        ----------
        X : texts
        y : strings or numbers, one per text
            The true labels.

        Returns
        -------
        float
            From 0 to 1.
        """
        predicted = self.predict(X)
        classes, codes = encode(y, len(predicted), "labels")
        return float(np.mean(predicted == classes[codes]))

    def explain(self, text: str, label: Any = None) -> list[Contribution]:
        """Return each term of a text as ``(term, span, weight)``, the weightiest first.

        Parameters
        ----------
        text : str
        label : optional
            The class that a positive weight favours. By default it is the second of two classes, or with
            more, the predicted one. With two, the adaptive method's weights sum to the text's log-odds less
            those of an empty text. In the bundled model a term's weight includes its share of its statement's.

        Returns
        -------
        list of Contribution
            One for each occurrence of a term that the model knows. The term is as the model spells it, often
            stemmed, and the span points into `text`.

        Examples
        --------
        >>> text = "The fan is excellent."
        >>> term, span, weight = SentimentClassifier.pretrained().explain(text)[0]
        >>> text[span.start : span.end], weight > 0
        ('excellent', True)
        """
        self._require_fitted()
        if not isinstance(text, str):
            raise TypeError(f"explain takes one text, not a {type(text).__name__}")
        tokens = tokenize([text])
        if label is None and len(self.classes_) > 2:
            label = self.classes_[self._proba_tokens(tokens).argmax()]
        if isinstance(self._model, AdaptiveModel):
            found = self._contributions(self._model, tokens, self._column(label))
        else:
            found = self._model.contributions(tokens, self._column(label))
        return sorted(found, key=lambda term: (-abs(term.weight), term.span))

    def lexicon(self, words: Iterable[str] | None = None, label: Any = None) -> dict[str, float]:
        """Return the weights of single words.

        Parameters
        ----------
        words : optional
            Words to look up; unknown ones weigh 0. By default, the stems of all the target's words, from the
            highest weight to the lowest.
        label : optional
            The class that a positive weight favours; by default the last.

        Returns
        -------
        dict of str to float
            Each word's weight for `label`, less its mean weight for the other classes. A model that is not
            adapted lists the source's words in place of the target's.
        """
        model = self._adaptive("lexicon")
        if words is None:
            return explanation.learned_lexicon(model, self._term_column(label))
        listed, distinct = check_texts(words, "words"), StringTable()
        ids = distinct.add([word if word.isprintable() else "" for word in listed])  # no surrogates
        weights = explanation.word_weights(model, distinct, self._term_column(label))[ids]
        return dict(zip(listed, weights.tolist(), strict=True))

    def bridges(self, term: str, texts: Iterable[str], label: Any = None, k: int = 10) -> dict[str, float]:
        """Return the source's terms that did most to give `term` its polarity, by occurring with it.

        Parameters
        ----------
        term : str
            A word or a pair of words.
        texts : texts
            The target. A model does not keep the texts that it was adapted to.
        label : optional
            The class that a positive value favours; by default the last.
        k : int
            How many to return, at most.

        Returns
        -------
        dict of str to float
            Each term's part, the strongest first: its weight times how much more often than by chance it
            occurs with `term`. All have the same sign.
        """
        if k < 1:
            raise ValueError(f"k must be at least 1, not {k!r}")
        model = self._adaptive("bridges")
        return explanation.find_bridges(
            model, term, tokenize(texts, self.n_jobs), self._term_column(label), k
        )

    @property
    def target_prior_(self) -> Array:
        self._require_fitted()
        return (self._blend or self._model).shares.copy()

    def _fit_paper(self, texts: list[str], labels: Iterable[Any], target: list[str]) -> Self:
        from mcx.sentiment.paper import PaperModel  # it imports scikit-learn

        if self.prior is not None:
            raise ValueError("the published method takes no prior; use method='adaptive'")
        classes, codes = encode_labels(labels, len(texts))
        self._model = PaperModel.fit(texts, codes, target, self.language, self.n_jobs)
        self.classes_, self._blend = classes, None
        return self

    def _fit_corpora(
        self,
        source: Corpus,
        labels: Iterable[Any],
        target: Corpus | None,
        domains: Iterable[Any] | None = None,
    ) -> Self:
        classes, codes = encode_labels(labels, source.n_texts)
        prior = check_prior(self.prior, classes)
        groups = np.zeros_like(codes) if domains is None else encode(domains, len(codes), "domains")[1]
        fitted = fit_source(source, codes, groups, find_language(self.language).longest_term)
        model = AdaptiveModel.unadapted(self.language, fitted, prior)
        self._model = model if target is None else model.adapted(target, prior)
        self.classes_, self._blend = classes, None
        return self

    def _adapt_tokens(self, tokens: Tokens) -> Self:
        return self._adapt_corpus(self._adaptive("adapt").corpus(tokens, self.n_jobs))

    def _adapt_corpus(self, corpus: Corpus, prior: Any = None) -> Self:
        adapted = copy(self)
        adapted.prior = self.prior if prior is None else prior
        shares = check_prior(adapted.prior, self.classes_)
        if self._blend is None:
            adapted._model = self._adaptive("adapt").adapted(corpus, shares)
            return adapted
        polar = (
            None if shares is None or not shares[[0, -1]].any() else shares[[0, -1]] / shares[[0, -1]].sum()
        )
        adapted._model = self._adaptive("adapt").adapted(corpus, polar)
        adapted._blend = self._blend.expecting(adapted._model.shares, shares)
        return adapted

    def _proba_tokens(self, tokens: Tokens, n_jobs: int | None = 1, known: Judgements | None = None) -> Array:
        """`known` are the statements of these tokens, if they have been judged already."""
        if self._blend is None:
            return np.ascontiguousarray(self._model.probabilities(tokens, n_jobs))
        terms = self._adaptive("predict")
        log_odds = np.diff(terms.logits(tokens, n_jobs) - log_shares(terms.shares))[:, 0]
        return np.ascontiguousarray(softmax(self._blend.logits(log_odds, tokens, known, n_jobs)))

    def _contributions(self, terms: AdaptiveModel, tokens: Tokens, column: int) -> list[Contribution]:
        if self._blend is None:
            return explanation.contributions(terms, tokens, column)
        return self._blend.contributions(explanation.contributions(terms, tokens, 1), tokens, column)

    def _terms_alone(self) -> "SentimentClassifier":
        """The classifier without its statements, for a caller that wants to know only about words."""
        if self._blend is None:
            return self
        alone = copy(self)
        alone.classes_, alone.prior, alone._blend = self.classes_[[0, -1]], None, None
        return alone

    def _term_polarities(self, words: StringTable) -> Array:
        """One weight per word: above 0 for praise, below for criticism, and 0 if the model cannot tell."""
        if not isinstance(self._model, AdaptiveModel):
            return np.zeros(len(words))
        column = self._term_column("positive" if "positive" in self.classes_.tolist() else None)
        return explanation.word_weights(self._model, words, column)

    def _adaptive(self, action: str) -> AdaptiveModel:
        self._require_fitted()
        if not isinstance(self._model, AdaptiveModel):
            raise ValueError(
                f"{action} needs method='adaptive'; the published method has only fit's X_target"
            )
        return self._model

    def _column(self, label: Any) -> int:
        names = self.classes_.tolist()
        if label is not None and label not in names:
            raise ValueError(f"label must be one of {names}, not {label!r}")
        return len(names) - 1 if label is None else names.index(label)

    def _term_column(self, label: Any) -> int:
        return self._terms_alone()._column(label)

    def _state(self) -> State:
        self._require_fitted()
        prior = check_prior(self.prior, self.classes_)
        return {
            "params": self.get_params() | {"prior": None if prior is None else prior.tolist()},
            "classes": self.classes_,
            "adaptive" if isinstance(self._model, AdaptiveModel) else "paper": self._model.to_state(),
            "blend": self._blend and self._blend.to_state(),
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        model, classes = cls(**state["params"]), state["classes"]
        require(isinstance(classes, np.ndarray) and classes.ndim == 1, "the classes are not a list")
        require(2 <= len(classes) <= MAX_CLASSES, "the number of classes is out of range")
        require(len(encode(classes, len(classes), "classes")[0]) == len(classes), "a class is repeated")
        thread_count(model.n_jobs)
        if state.get("blend"):
            model._blend = Blend.from_state(state["blend"], len(classes))
            model._model = AdaptiveModel.from_state(state["adaptive"], 2)
        elif "adaptive" in state:
            model._model = AdaptiveModel.from_state(state["adaptive"], len(classes))
        else:
            from mcx.sentiment.paper import PaperModel

            model._model = PaperModel.from_state(state["paper"], len(classes))
        model.classes_ = classes
        return model


@cache
def bundled_terms() -> SentimentClassifier:
    """The bundled model without its statements. It is shared, so it must not be changed."""
    return load_as(SentimentClassifier, bundled("sentiment"))
