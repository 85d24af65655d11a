"""The models of an analysis, fitted to its texts and run on one tokenisation."""

import logging
import os
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from mcx._archive import State, load_as, require
from mcx._forks import importing
from mcx._parallel import map_blocks
from mcx._types import Catalogue, OpinionTable, StatementTable, StrPath, ThemeTable, owners_of
from mcx.analysis.batches import Findings, is_blank
from mcx.sentiment.adaptive import FEWEST_TO_ADAPT
from mcx.sentiment.classifier import SentimentClassifier
from mcx.sentiment.languages import is_english
from mcx.statements.model import StatementModel
from mcx.text.language import check_language
from mcx.text.tokens import tokenize
from mcx.themes.discovery import Wanted, fit_themes, frame_alone
from mcx.themes.frame import as_frame
from mcx.themes.items import Items
from mcx.themes.model import ThemeModel
from mcx.themes.themeset import ThemeSet

if TYPE_CHECKING:
    from mcx.targets.extractor import TargetExtractor

log = logging.getLogger(__name__)

NOT_ENGLISH = "There are no statements or themes: their models are English, and the sentiment model is not."
NOT_ADAPTED = "No themes were discovered, since adaptation is off."


@dataclass(frozen=True)
class Models:
    sentiment: SentimentClassifier
    statements: StatementModel | None  # None for a language other than English
    extractor: "TargetExtractor | None"  # None if no opinions are wanted
    themes: ThemeSet | Wanted  # `prepared` fits those that are wanted

    @classmethod
    def load(
        cls,
        sentiment: SentimentClassifier | StrPath | None,
        extractor: "TargetExtractor | StrPath | None",
        neutral: bool = False,
        opinions: bool = True,
        themes: Any = None,
    ) -> Self:
        """Take each model as it is given, from its file, or from the package."""
        if extractor is not None and not opinions:
            raise ValueError(
                "a target model was given, but opinions are switched off; leave out one of the two"
            )
        classifier = _resolve(SentimentClassifier, sentiment, "sentiment_model", neutral=neutral)
        if neutral and "neutral" not in classifier.classes_.tolist():
            raise ValueError(
                f"a neutral class was asked for, but the given sentiment model has {classifier.classes_.tolist()};"
                " train it with one, or use the bundled model"
            )
        finder = _resolve(_extractor_class(), extractor, "target_model") if opinions else None
        if is_english(classifier.language):
            return cls(classifier, StatementModel.pretrained(), finder, _resolve_themes(themes))
        if themes is not None:
            raise ValueError(
                f"themes need English, but the sentiment model's language is {classifier.language!r}"
            )
        return cls(classifier, None, finder, ThemeSet.blank(NOT_ENGLISH))

    def prepared(self, sample: Sequence[str], adapt: bool, n_jobs: int | None, warm: bool = False) -> Self:
        """Check that the models suit `sample`, and fit the themes. Only with `adapt` is anything learned from it.

        With `warm`, the extractor's kernels are loaded in the time that the themes take longer than adapting.
        """
        check_language(sample, None if self.statements else self.sentiment.language)
        if not adapt:
            return replace(self, themes=self._fitted_themes(None, n_jobs))
        steps: list[Callable[[], Any]] = [
            lambda: self._adapted(sample, n_jobs, warm),
            lambda: self._fitted_themes(sample, n_jobs),
        ]
        adapted, themes = map_blocks(
            lambda step: step(), steps, n_jobs if len(sample) >= FEWEST_TO_ADAPT else 1
        )
        return replace(adapted, themes=themes)

    @property
    def theme_set(self) -> ThemeSet:
        assert isinstance(self.themes, ThemeSet), "the models are not prepared"
        return self.themes

    def catalogue(self) -> Catalogue:
        return Catalogue(self.theme_set.catalogue, self.theme_set.note)

    def run(self, texts: Sequence[str | None]) -> Findings:
        """Analyse one batch on the calling thread."""
        tokens = tokenize([text or "" for text in texts])
        judgements = self.statements.read(tokens) if self.statements else None
        if judgements:
            silent, statements = judgements.unanswered(), judgements.table()
            themes = self.theme_set.assign(Items.of_statements(judgements.answered()))
        else:
            silent, statements = np.array(list(map(is_blank, texts)), bool), StatementTable.empty(len(texts))
            themes = ThemeTable.empty(0)
        probabilities = self.sentiment._proba_tokens(tokens, known=judgements)
        opinions = (
            self.extractor._extract(tokens, judgements) if self.extractor else OpinionTable.empty(len(texts))
        )
        owners = owners_of(opinions.bounds)
        answered = ~silent[owners]
        if judgements and len(tokens.section_starts):
            answered = judgements.in_answer(judgements.tokens.at_characters(owners, opinions.sentences[:, 0]))
        return Findings(
            self.sentiment.classes_.tolist(),
            np.where(silent, -1, probabilities.argmax(axis=1)).astype(np.int32),
            probabilities.max(axis=1).astype(np.float64),
            opinions.where(answered),
            statements,
            themes,
            self.catalogue(),
        )

    def _adapted(self, sample: Sequence[str], n_jobs: int | None, warm: bool) -> Self:
        if len(sample) < FEWEST_TO_ADAPT:
            log.info(f"Using the models as they are: adapting them takes {FEWEST_TO_ADAPT} reviews or more.")
            return self
        tokens, sentiment = tokenize(sample, n_jobs), self.sentiment
        if sentiment.method == "paper":
            log.info("Using the sentiment model as it is: the published method cannot adapt after fitting.")
        else:
            sentiment = copy(sentiment).set_params(n_jobs=n_jobs)._adapt_tokens(tokens)
        extractor = self.extractor and self.extractor._adapt_tokens(tokens, sentiment)
        if extractor and warm:
            extractor._extract(tokenize([min(sample, key=len)]), None)
        return replace(self, sentiment=sentiment, extractor=extractor)

    def _fitted_themes(self, sample: Sequence[str] | None, n_jobs: int | None) -> ThemeSet:
        if isinstance(self.themes, ThemeSet):
            return self.themes
        assert self.statements is not None
        if sample is None:
            return frame_alone([], self.themes.frame, self.statements, NOT_ADAPTED)
        return fit_themes(sample, self.themes, self.statements, n_jobs=n_jobs)

    def to_state(self) -> State:
        statements = self.statements and self.statements.to_state()
        return vars(self) | {"statements": statements, "themes": self.theme_set.to_state()}

    @classmethod
    def from_state(cls, state: State) -> Self:
        sentiment, extractor = state["sentiment"], state["extractor"]
        fits = isinstance(sentiment, SentimentClassifier) and isinstance(extractor, _extractor_class() | None)
        require(fits, "a model has the wrong type")
        statements = None if state["statements"] is None else StatementModel.from_state(state["statements"])
        return cls(sentiment, statements, extractor, ThemeSet.from_state(state["themes"]))


def _extractor_class() -> Any:
    with importing:
        from mcx.targets.extractor import TargetExtractor  # it brings Numba, which only opinions need

    return TargetExtractor


def _resolve(kind: Any, model: Any, argument: str, **options: Any) -> Any:
    if model is None:
        return kind.pretrained(**options)
    if isinstance(model, str | os.PathLike):
        return load_as(kind, model)
    if not isinstance(model, kind):
        raise TypeError(f"{argument} must be a {kind.__name__} or its file, not a {type(model).__name__}")
    model._require_fitted()
    return model


def _resolve_themes(given: Any) -> ThemeSet | Wanted:
    """A frame, a ThemeModel or the file of either. A ThemeModel that is not fitted gives only its settings."""
    if isinstance(given, str | os.PathLike) and os.fspath(given).lower().endswith(".mcx"):
        given = load_as(ThemeModel, given)
    if isinstance(given, ThemeModel):
        return given._themes if given.__sklearn_is_fitted__() else given._wanted()
    return Wanted(as_frame(given), None)
