"""The adaptive method as a fitted model: a source model, and what a target made of it."""

import warnings
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mcx._archive import State, require, stored_array
from mcx._errors import AdaptationWarning
from mcx._forks import cached_property
from mcx._softmax import softmax
from mcx._types import Array
from mcx.sentiment.languages import Language, find_language
from mcx.sentiment.linear import Linear
from mcx.sentiment.presence import Corpus
from mcx.sentiment.probability import log_shares
from mcx.sentiment.source import Source
from mcx.sentiment.spreading import spread_polarity
from mcx.sentiment.target_domain import TargetDomain
from mcx.sentiment.terms import LocalCorpus
from mcx.text.tokens import Tokens

FEWEST_TEXTS = 30
FEWEST_TO_ADAPT = 100  # an extractor, whose word statistics need more; and so a whole analysis
LEAST_OVERLAP = 0.15  # domains of one language share over 0.5 of their word frequencies, and languages 0.1
SURELY_ONE_CLASS = 0.97
PERHAPS_ONE_CLASS = 0.95
SHORT_TAIL = 0.95


@dataclass(frozen=True)
class AdaptiveModel:
    language: str
    source: Source
    shares: Array  # the class balance that `linear` expects
    linear: Linear
    target_terms: Array | None = None  # the columns of `linear` that the target taught; None if not adapted
    mends: bool = False  # as `Language.mends`. Release 1.0's models do not, and keep their answers

    @classmethod
    def unadapted(cls, language: str, source: Source, prior: Array | None, mends: bool = True) -> Self:
        shares = source.shares if prior is None else prior
        bias = (source.model.bias + log_shares(shares)).astype(np.float32)
        return cls(language, source, shares, replace(source.model, bias=bias), None, mends)

    def adapted(self, corpus: Corpus, prior: Array | None) -> Self:
        """Adapt the source model afresh, so that no earlier target leaves a trace."""
        target = TargetDomain(self.source, corpus)
        if len(target.distinct) < FEWEST_TEXTS:
            found = f"the target has {len(target.distinct)} usable, distinct texts"
            return self._fall_back(f"{found}, and adapting needs {FEWEST_TEXTS}", prior)
        if target.overlap() < LEAST_OVERLAP:
            return self._fall_back(
                "the target shares few words with the source, as if in another language", prior
            )
        shares = target.estimate_shares() if prior is None else prior
        linear, scores = spread_polarity(target, shares)
        if _seems_one_class(shares, scores) if prior is None else prior.max() == 1:
            return self._fall_back("nearly all of the target seems to be of one class", prior)
        return replace(self, shares=shares, linear=linear, target_terms=target.own_columns)

    def _fall_back(self, reason: str, prior: Array | None) -> Self:
        warnings.warn(f"{reason}; the sentiment model is used unadapted", AdaptationWarning, stacklevel=5)
        return self.unadapted(self.language, self.source, prior, self.mends)

    @cached_property
    def rules(self) -> Language:
        return replace(find_language(self.language, aliases=self.mends), mends=self.mends)

    def corpus(self, tokens: Tokens, n_jobs: int | None = 1) -> LocalCorpus:
        return LocalCorpus.of(tokens, self.rules, n_jobs)

    def logits(self, tokens: Tokens, n_jobs: int | None) -> Array:
        return self.linear.logits(self.corpus(tokens, n_jobs).find(self.linear.vocabulary))

    def probabilities(self, tokens: Tokens, n_jobs: int | None) -> Array:
        return softmax(self.logits(tokens, n_jobs))

    def to_state(self) -> State:
        state = {
            "language": self.language,
            "source": self.source.to_state(),
            "shares": self.shares,
            "mends": self.mends,
        }
        if self.target_terms is not None:
            state |= {"linear": self.linear.to_state(), "target_terms": self.target_terms.astype(np.int32)}
        return state

    @classmethod
    def from_state(cls, state: State, n_classes: int) -> Self:
        find_language(state["language"])
        source = Source.from_state(state["source"], n_classes)
        shares = stored_array(state, "shares", np.float64, (n_classes,))
        require((shares >= 0).all() and np.isclose(shares.sum(), 1), "the shares do not sum to 1")
        mends = bool(state.get("mends"))
        if "linear" not in state:
            return cls.unadapted(state["language"], source, shares, mends)
        linear = Linear.from_state(state["linear"], n_classes)
        terms = stored_array(state, "target_terms", np.int32, (None,), within=(0, len(linear.vocabulary)))
        return cls(state["language"], source, shares, linear, terms, mends)


def _seems_one_class(shares: Array, scores: Array) -> bool:
    """The estimated share alone cannot tell one class from a small minority, as it may be some points out.

    But a real minority gives the majority's scores a low tail that is longer than their high one.
    """
    low, middle, high = np.quantile(scores[:, shares.argmax()], [0.02, 0.5, 0.98])
    no_tail = middle - low < SHORT_TAIL * (high - middle)
    return bool(shares.max() > (PERHAPS_ONE_CLASS if no_tail else SURELY_ONE_CLASS))
