"""The two models of an analysis, adapted to its texts and run on one tokenisation."""

import logging
import os
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from mcx._archive import load_as
from mcx._types import StrPath
from mcx.analysis.batches import Findings
from mcx.analysis.language import check_language
from mcx.sentiment.classifier import SentimentClassifier
from mcx.targets.domain import FEWEST_TO_ADAPT
from mcx.targets.extractor import TargetExtractor
from mcx.text.tokens import tokenize

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Models:
    sentiment: SentimentClassifier
    extractor: TargetExtractor

    @classmethod
    def load(
        cls, sentiment: SentimentClassifier | StrPath | None, extractor: TargetExtractor | StrPath | None
    ) -> "Models":
        """Take each model as it is given, from its file, or from the package."""
        return cls(
            _resolve(SentimentClassifier, sentiment, "sentiment_model"),
            _resolve(TargetExtractor, extractor, "target_model"),
        )

    def prepared(self, sample: Sequence[str], adapt: bool, n_jobs: int | None) -> "Models":
        """Check that the models suit `sample`, and return them adapted to it if `adapt` is set."""
        check_language(sample, self.sentiment.language)
        if not adapt:
            return self
        if len(sample) < FEWEST_TO_ADAPT:
            log.info(f"Using the models as they are: adapting them takes {FEWEST_TO_ADAPT} reviews or more.")
            return self
        tokens = tokenize(sample, n_jobs)
        sentiment = self.sentiment
        if sentiment.method == "paper":
            log.info("Using the sentiment model as it is: the published method cannot adapt after fitting.")
        else:
            sentiment = copy(sentiment).set_params(n_jobs=n_jobs)._adapt_tokens(tokens)
        return Models(sentiment, self.extractor._adapt_tokens(tokens, sentiment))

    def run(self, texts: Sequence[str | None]) -> Findings:
        """Analyse one batch on the calling thread."""
        tokens = tokenize([text or "" for text in texts])
        probabilities = self.sentiment._proba_tokens(tokens)
        blank = np.array([not text or text.isspace() for text in texts], dtype=bool)
        return Findings(
            self.sentiment.classes_.tolist(),
            np.where(blank, -1, probabilities.argmax(axis=1)).astype(np.int32),
            probabilities.max(axis=1).astype(np.float64),
            self.extractor._extract(tokens),
        )


def _resolve(kind: Any, model: Any, argument: str) -> Any:
    if model is None:
        return kind.pretrained()
    if isinstance(model, str | os.PathLike):
        return load_as(kind, model)
    if not isinstance(model, kind):
        raise TypeError(f"{argument} must be a {kind.__name__} or its file, not a {type(model).__name__}")
    model._require_fitted()
    return model
