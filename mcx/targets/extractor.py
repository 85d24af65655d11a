"""Find what texts praise and criticise."""

import os
from collections.abc import Iterable, Sequence
from copy import copy
from functools import cache
from itertools import pairwise
from numbers import Real
from typing import Any, Literal, Self, cast

import numpy as np

from mcx._archive import State, bundled, load_as, require
from mcx._estimator import Estimator
from mcx._parallel import balanced_ranges, map_blocks
from mcx._types import POLARITIES, Array, Opinion, OpinionTable, Span, StrPath, bounds_of
from mcx.datasets.reviews import read_lexicon
from mcx.sentiment.classifier import SentimentClassifier, bundled_terms
from mcx.statements.judgements import Judgements
from mcx.statements.model import StatementModel
from mcx.syntax.annotations import Annotations
from mcx.syntax.base import BaseParser
from mcx.syntax.parser import Parser
from mcx.targets.context import Context
from mcx.targets.domain import Domain, classes_for
from mcx.targets.fitting import Course, fit_rich, update_rich
from mcx.targets.given import Asked, answer, ask_targets, ask_terms, token_spans
from mcx.targets.marks import Marks, mark_expressions, mark_opinions
from mcx.targets.output import characters_of, opinion_table
from mcx.targets.paper import FEATURES, PaperModel
from mcx.targets.rich import GIVEN_THRESHOLD, RAW_THRESHOLD, RichModel
from mcx.text.respelling import respelled
from mcx.text.tokens import Tokens, check_texts, tokenize

BLOCK_CHARACTERS = 200_000


class TargetExtractor(Estimator):
    """Find opinions in raw text: what is judged, in which words, and whether it is praised or criticised.

    Parameters
    ----------
    features : "rich", "paper", or some of ("tk", "pos", "dLn", "wDs", "sSn")
        "paper" is all five features of Jakob and Gurevych (2010). With those, only targets are learned.
    parser : parser, None or False
        None is the bundled English parser. False uses no syntax, for a language with no treebank.
    threshold : float, optional
        With rich features, the least confidence that an opinion needs. Raise it for precision. By default
        it is 0.25 (0.2 in the bundled extractor), or 0.4 when expressions are given.
    sentiment : SentimentClassifier, optional
        With rich features, the fitted model whose lexicon says which words judge; its first class must be the
        negative one and its last the positive one. By default it is the bundled English model.
    lexicon : words or path, optional
        With the paper's features, the opinion words that stand in for marked expressions.
    n_jobs : int
        Threads; -1 is all cores. No result depends on it.

    Examples
    --------
    >>> text = "The battery is great but the screen is too dim."
    >>> for opinion in TargetExtractor.pretrained().predict([text])[0]:
    ...     print(text[slice(*opinion.target)], opinion.polarity)
    battery positive
    screen negative
    """

    _keeps_fitted_arguments = True
    _fitted_parts = ("_model", "_parser", "_fitted_features", "_domain", "_statements")
    _statements: StatementModel | None = None  # only the bundled extractor reads them
    _model: RichModel | PaperModel
    _domain: Domain

    def __init__(
        self,
        features: str | Sequence[str] = "rich",
        parser: BaseParser | Literal[False] | None = None,
        *,
        threshold: float | None = None,
        sentiment: SentimentClassifier | None = None,
        lexicon: Iterable[str] | StrPath | None = None,
        n_jobs: int | None = -1,
    ) -> None:
        self.features = features
        self.parser = parser
        self.threshold = threshold
        self.sentiment = sentiment
        self.lexicon = lexicon
        self.n_jobs = n_jobs

    @classmethod
    def pretrained(cls) -> "TargetExtractor":
        """The bundled English extractor.

        Returns
        -------
        TargetExtractor
            Fitted, with rich features. It is a copy, so setting its parameters changes no other.
        """
        return copy(_bundled())

    def fit(
        self,
        texts: Iterable[str],
        opinions: Iterable[Iterable[Opinion]],
        X_target: Iterable[str] | None = None,
    ) -> Self:
        """Learn from texts with marked opinions.

        Parameters
        ----------
        texts : sentences or whole reviews
        opinions : one list of Opinion per text
            ``[]`` says that the text holds none. A target of None is implicit; an expression or a polarity of
            None is unknown.
        X_target : texts, optional
            Unlabelled texts of the domain where the model will be used. It adapts to them, as by `adapt`.

        Returns
        -------
        self

        Warns
        -----
        DataWarning
            With the count and places of spans that are wrong, overlap or cut a token.
        """
        features, listed = self._check_settings(), check_texts(texts)
        target = None if X_target is None else check_texts(X_target, "X_target")
        parser = Parser.pretrained() if self.parser is None else self.parser
        if parser and features is None:  # the rich features lose nothing by it
            parser = parser._faster()
        syntax = parser._parse(listed, self.n_jobs) if parser else Annotations.blank(tokenize(listed))
        marks = mark_opinions(listed, syntax.tokens, opinions)
        if (np.maximum(marks.targets, marks.expressions) < 0).all():
            raise ValueError("there is nothing to learn: no opinion has a target or an expression")
        if features is not None:
            self._model = PaperModel.fit(syntax, marks, features, self._lexicon_words(), self.n_jobs)
        else:
            sentiment = self.sentiment._terms_alone() if self.sentiment else copy(bundled_terms())
            classes = (parser if isinstance(parser, Parser) else Parser.pretrained())._classes
            domain = Domain.of(syntax.tokens, sentiment, classes_for(syntax.tokens, classes))
            self._model = fit_rich(Course.of(Context.of(syntax, domain), marks), self.n_jobs)
            self._domain = domain if target is None else domain.adapted(tokenize(target, self.n_jobs))
        self._parser, self._statements = parser, None
        self._fitted_features = self.features if isinstance(self.features, str) else tuple(self.features)
        return self

    def update(self, texts: Iterable[str], opinions: Iterable[Iterable[Opinion]]) -> Self:
        """Learn from corrected texts, and keep what was known.

        A penalty pulls towards the present weights, so a few dozen texts can help without harming other domains.

        Parameters
        ----------
        texts, opinions
            As for `fit`. Each text needs all its opinions, those that were right too.

        Returns
        -------
        TargetExtractor
            A new extractor; this one does not change. One that was fitted with no expressions or no polarities
            learns none.

        Warns
        -----
        DataWarning
            As `fit` does.
        """
        self._require_fitted()
        syntax = self._parse(listed := check_texts(texts), self.n_jobs)
        marks = mark_opinions(listed, syntax.tokens, opinions)
        if not len(syntax.tokens):
            raise ValueError("there is nothing to learn: the texts hold no word")
        extractor = copy(self)
        if isinstance(self._model, RichModel):
            extractor._model = update_rich(self._model, Course.of(self._context(syntax), marks), self.n_jobs)
        else:
            extractor._model = self._model.updated(syntax, marks, self.lexicon is not None, self.n_jobs)
        return extractor

    def adapt(self, texts: Iterable[str]) -> Self:
        """Return a new extractor that knows a domain's opinion words and its often judged words.

        Parameters
        ----------
        texts : texts
            Unlabelled texts of the domain. They take the place of any earlier target.

        Returns
        -------
        TargetExtractor
            The new extractor; this one does not change. With the paper's features it is a plain copy.

        Warns
        -----
        AdaptationWarning
            If fewer than 100 texts are not blank, when the extractor stays as it was, or if its sentiment
            model cannot adapt to them.
        """
        return self._adapt_tokens(tokenize(texts, self.n_jobs))

    def predict(
        self,
        texts: Iterable[str],
        expressions: Iterable[Iterable[Span]] | None = None,
        *,
        threshold: float | None = None,
        targets: Iterable[Iterable[Span | str]] | None = None,
        terms: str | Iterable[str] | None = None,
    ) -> list[list[Opinion]]:
        """Return the opinions of each text in reading order, or the polarity towards targets that you give.

        Parameters
        ----------
        texts : sentences or whole reviews
        expressions : one list of Span per text, optional
            The opinion expressions, if they are known. With rich features each then yields an opinion.
        threshold : float, optional
            In place of the model's own.
        targets : one list of Span or str per text, optional
            Each yields one opinion, in order, which is neutral for a mere mention. A string stands for its most
            opinionated mention; if the text has none, every field of its opinion is None.
        terms : str or list of str, optional
            Words to look for in all the texts, such as brands. Each mention yields an opinion, as a target does.

        Returns
        -------
        list of lists of Opinion
            One list for each text, with spans that point into it. With the paper's features, polarities are
            None.
        """
        self._require_fitted()
        listed = check_texts(texts)
        if targets is not None or terms is not None:
            if sum(each is not None for each in (expressions, threshold, targets, terms)) > 1:
                raise ValueError("targets and terms each go alone, without expressions or a threshold")
            asked = ask_terms(listed, cast(str, terms)) if targets is None else ask_targets(listed, targets)
            return self._answer(listed, asked)
        if expressions is not None:
            syntax = self._parse(listed, self.n_jobs)
            return self._tabulate(
                syntax, threshold, mark_expressions(listed, syntax.tokens, expressions)
            ).lists()

        def predict(block: tuple[int, int]) -> list[list[Opinion]]:
            return self._tabulate(self._parse(listed[slice(*block)], 1), threshold).lists()

        blocks = balanced_ranges(bounds_of([len(text) for text in listed]), BLOCK_CHARACTERS)
        return [opinions for block in map_blocks(predict, blocks, self.n_jobs) for opinions in block]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_parser")

    def _adapt_tokens(self, tokens: Tokens, adapted: SentimentClassifier | None = None) -> Self:
        """`adapted` is a sentiment model already adapted to these tokens, which may save doing so again."""
        self._require_fitted()
        extractor = copy(self)
        if isinstance(self._model, RichModel):
            extractor._domain = self._domain.adapted(tokens, adapted)
        return extractor

    def _extract(self, tokens: Tokens, known: Judgements | None = None) -> OpinionTable:
        """`known` are the statements of these tokens, if they have been judged already."""
        if self._statements:
            known = known or self._statements.read(tokens)
            tokens = known.tokens
        syntax = self._parser._annotate(tokens) if self._parser else Annotations.blank(tokens)
        return self._tabulate(syntax, known=known)

    def _answer(self, texts: list[str], asked: Asked) -> list[list[Opinion]]:
        if not isinstance(model := self._model, RichModel) or model.polarity is None:
            raise ValueError("this extractor knows no polarities, so it cannot judge given targets")
        owners = np.repeat(np.array(asked.texts, np.int64), list(map(len, asked.mentions)))
        characters = np.array([span for spans in asked.mentions for span in spans], np.int64).reshape(-1, 2)
        # A span with no token, such as one of spaces, stays neutral.
        shares, expressions = (
            np.tile([0.0, 1, 0], (len(owners), 1)),
            np.full((len(owners), len(POLARITIES), 2), -1),
        )
        wanted = np.unique(owners)  # the other texts are not even parsed

        def judge(block: tuple[int, int]) -> None:
            own = wanted[slice(*block)]
            rows = np.arange(*np.searchsorted(owners, [own[0], own[-1] + 1]))
            syntax = self._parse([texts[row] for row in own.tolist()], 1)
            spans, found = token_spans(syntax.tokens, np.searchsorted(own, owners[rows]), characters[rows])
            if found.any():
                shares[rows[found]], said = model.stances(self._context(syntax), spans[found])
                expressions[rows[found]] = characters_of(syntax.tokens, said.reshape(-1, 2)).reshape(
                    said.shape
                )

        blocks = balanced_ranges(bounds_of([len(texts[row]) for row in wanted.tolist()]), BLOCK_CHARACTERS)
        map_blocks(judge, blocks if len(wanted) else [], self.n_jobs)
        answers: list[list[Opinion]] = [[] for _ in texts]
        runs = pairwise(bounds_of(list(map(len, asked.mentions))).tolist())
        for row, mentions, (first, end) in zip(*asked, runs, strict=True):
            answers[row].append(answer(mentions, shares[first:end], expressions[first:end]))
        return answers

    def _context(self, syntax: Annotations, known: Judgements | None = None) -> Context:
        return Context.of(syntax, self._domain, self._statements, known)

    def _parse(self, texts: list[str], n_jobs: int | None) -> Annotations:
        if self._statements and self._parser:
            return self._parser._annotate(respelled(tokenize(texts, n_jobs)))
        return (
            self._parser._parse(texts, n_jobs) if self._parser else Annotations.blank(tokenize(texts, n_jobs))
        )

    def _tabulate(
        self,
        syntax: Annotations,
        threshold: float | None = None,
        given: tuple[Array, Array] | None = None,
        known: Judgements | None = None,
    ) -> OpinionTable:
        default = getattr(self._model, "threshold", RAW_THRESHOLD) if given is None else GIVEN_THRESHOLD
        threshold = _checked_threshold(self.threshold if threshold is None else threshold, default)
        spans = None if given is None else given[0]
        if not len(syntax.tokens):
            found = Marks.of([]), np.zeros(0), np.zeros(0, dtype=np.int64)
        elif isinstance(self._model, RichModel):
            found = self._model.extract(self._context(syntax, known), threshold, spans)
        else:
            found = self._model.extract(syntax, spans)
        return opinion_table(syntax, *found, None if given is None else given[1])

    def _check_settings(self) -> list[str] | None:
        """Return the paper's features that are wanted, or None for the rich ones."""
        _checked_threshold(self.threshold, RAW_THRESHOLD)
        if not (self.parser is None or self.parser is False or isinstance(self.parser, BaseParser)):
            raise TypeError(f"parser must be one of mcx's parsers, None or False; got {self.parser!r}")
        if not isinstance(self.sentiment, SentimentClassifier | None):
            raise TypeError(f"sentiment must be a fitted SentimentClassifier or None; got {self.sentiment!r}")
        if self.sentiment is not None:
            self.sentiment._require_fitted()
        if isinstance(self.features, str) and self.features == "rich":
            if self.lexicon is not None:
                raise ValueError("lexicon is for the paper's features; rich features learn their own")
            return None
        wanted = {self.features} if isinstance(self.features, str) else set(self.features)
        if wanted != {"paper"} and not (wanted and wanted <= set(FEATURES)):
            raise ValueError(f"features must be 'rich', 'paper' or some of {FEATURES}; got {self.features!r}")
        return [name for name in FEATURES if name in wanted or "paper" in wanted]

    def _lexicon_words(self) -> list[str] | None:
        if isinstance(self.lexicon, str | os.PathLike):
            return read_lexicon(self.lexicon)
        return None if self.lexicon is None else check_texts(self.lexicon, "lexicon")

    def _state(self) -> State:
        self._require_fitted()
        _checked_threshold(self.threshold, RAW_THRESHOLD)
        state: dict[str, Any] = {
            "features": self._fitted_features,
            "threshold": self.threshold,
            "n_jobs": self.n_jobs,
            "parser": self._parser,
        }
        if isinstance(self._model, RichModel):
            state["statements"] = self._statements and self._statements.to_state()
            return state | {"rich": self._model.to_state(), "domain": self._domain.to_state()}
        return state | {"paper": self._model.to_state(), "own_lexicon": self.lexicon is not None}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        # A file holds its parser, sentiment model and networks, so that no later release changes its answers.
        # Only the bundled file leaves them out, since they lie beside it.
        extractor = cls(
            state["features"], state["parser"], threshold=state["threshold"], n_jobs=state["n_jobs"]
        )
        extractor._fitted_features = state["features"]
        rich = extractor._check_settings() is None
        require(rich == ("rich" in state), "the features and the model differ")
        extractor._parser = Parser.pretrained()._faster() if extractor.parser is None else extractor.parser
        if rich:
            extractor._domain = Domain.from_state(state["domain"])
            reads_statements = extractor._domain.meanings is not None
            extractor._model = RichModel.from_state(state["rich"], reads_statements)
            extractor.sentiment = state["domain"]["sentiment"]
            if state.get("statements"):
                extractor._statements = StatementModel.from_state(state["statements"])
            elif reads_statements:
                extractor._statements = StatementModel.pretrained()
        else:
            extractor._model = model = PaperModel.from_state(state["paper"])
            extractor.lexicon = model.lexicon.tolist() if state["own_lexicon"] else None
        return extractor


@cache
def _bundled() -> TargetExtractor:
    return load_as(TargetExtractor, bundled("targets"))


def _checked_threshold(threshold: Any, default: float) -> float:
    if threshold is None:
        return default
    if not isinstance(threshold, Real) or not 0 <= float(threshold) <= 1:
        raise ValueError(f"threshold must be a number from 0 to 1; got {threshold!r}")
    return float(threshold)
