"""The extractor's figures on the public corpora."""

import re
import warnings
from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from pathlib import Path

import numpy as np

from mcx._errors import DataWarning
from mcx._types import Opinion, Span
from mcx.datasets.opinions import MarkedTexts, pooled, read_opinions
from mcx.datasets.reviews import read_amazon_stars
from mcx.evaluation.opinions import (
    Opinions,
    expressions_of,
    model_table,
    negative_scores,
    opinion_scores,
    overlap_outcomes,
)
from mcx.evaluation.syntax import parser_table
from mcx.evaluation.table import Row, Table
from mcx.sentiment.classifier import SentimentClassifier
from mcx.syntax.base import BaseParser
from mcx.syntax.parser import Parser
from mcx.targets.extractor import TargetExtractor

SEEN = ("electronics", "home", "beauty", "fashion")
UNSEEN = ("book", "grocery", "pet", "toy")
THRESHOLDS = (0.15, 0.25, 0.35, 0.5, 0.7)


def letters(text: str) -> str:
    """What is left of a text when it is tokenised in any way."""
    return "".join(filter(str.isalnum, text.lower()))


def benchmark_tables(data: Path, split: str, rival: BaseParser | None, n_jobs: int | None) -> Iterator[Table]:
    """`split` is "test", or "dev" for development figures. `rival` is a second parser to compare with."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DataWarning)  # each public corpus has a few overlapping spans
        yield from _Dmaste(data, split, n_jobs).tables(rival)
        yield _other_corpora(data, split, n_jobs)
    yield parser_table(Parser.pretrained(), [data / f"ud_ewt/en_ewt-ud-{split}.conllu"])


class _Dmaste:
    def __init__(self, data: Path, split: str, n_jobs: int | None) -> None:
        self.data, self.n_jobs = data, n_jobs
        self.suffix = " (development figures)" if split == "dev" else ""
        self.training = pooled(self._read(domain, "train") for domain in SEEN)
        self.seen = pooled(self._read(domain, split) for domain in SEEN)
        self.targets = [self._read(domain, split) for domain in UNSEEN]
        self.unseen = pooled(self.targets)
        self.unlabelled = [self._read(d, "dev").texts + self._read(d, "test").texts for d in UNSEEN]
        self.hotels = without_determiners(read_opinions(data / f"opener_en/{split}.json"))
        self.sentiment = self._seen_sentiment()

    def tables(self, rival: BaseParser | None) -> Iterator[Table]:
        rich = self._fit("rich", None)
        adapted = [rich.adapt(texts) for texts in self.unlabelled]
        rows = self._paper_rows(self._fit("paper", None), "") + self._rich_rows(rich, adapted, "")
        if rival is not None:
            other = self._fit("rich", rival)
            other_adapted = [other.adapt(texts) for texts in self.unlabelled]
            rows += self._rich_rows(other, other_adapted, f", {type(rival).__name__}")[:2]
        yield Table(
            f"Opinions on DMASTE, F1 %{self.suffix}",
            ["Test", "Seen", "Unseen"],
            rows,
            f"Trained on {', '.join(SEEN)}. Unseen pools {', '.join(UNSEEN)}; each is adapted to its own "
            "unlabelled texts. The sentiment model is trained on starred reviews of the seen domains alone.",
        )
        yield self._ablation(rich, adapted)
        yield self._thresholds(rich)

    def _paper_rows(self, model: TargetExtractor, suffix: str) -> list[Row]:
        given = [model.predict(corpus.texts, expressions_of(corpus)) for corpus in (self.seen, self.unseen)]
        return [["Targets: the paper's features, expressions given" + suffix, *self._f1(given, "target")]]

    def _rich_rows(self, model: TargetExtractor, adapted: list[TargetExtractor], suffix: str) -> list[Row]:
        raw = [model.predict(self.seen.texts), self._predict_unseen(adapted, False)]
        given = [
            model.predict(self.seen.texts, expressions_of(self.seen)),
            self._predict_unseen(adapted, True),
        ]
        negative = map(negative_scores, (self.seen.opinions, self.unseen.opinions), given)
        return [
            ["Targets: rich, expressions given" + suffix, *self._f1(given, "target")],
            ["Targets: rich, raw text" + suffix, *self._f1(raw, "target")],
            ["Triplets: rich, raw text" + suffix, *self._f1(raw, "triplet")],
            ["The negative class, on given pairs" + suffix, *(100 * scores.f1 for scores in negative)],
        ]

    def _ablation(self, model: TargetExtractor, adapted: list[TargetExtractor]) -> Table:
        def taking(fields: tuple[str, ...], whole: TargetExtractor) -> TargetExtractor:
            version = copy(model)
            version._domain = replace(
                model._domain, **{name: getattr(whole._domain, name) for name in fields}
            )
            return version

        rows: list[Row] = []
        for_hotels = model.adapt(read_opinions(self.data / "opener_en/train.json").texts)
        parts = {"Nothing": (), "The lexicon": ("lexicon",), "Word statistics": ("statistics",)}
        for name, fields in (parts | {"Both": ("lexicon", "statistics")}).items():
            results = [
                (
                    self.unseen.opinions,
                    self._predict_unseen([taking(fields, each) for each in adapted], False),
                ),
                (self.hotels.opinions, taking(fields, for_hotels).predict(self.hotels.texts)),
            ]
            units = ("target", "triplet")
            rows.append([name, *(100 * opinion_scores(*pair, unit).f1 for pair in results for unit in units)])
        return Table(
            f"What a domain's unlabelled texts add, F1 %{self.suffix}",
            ["Taken from them", "Unseen: targets", "Unseen: triplets", "Hotels: targets", "Hotels: triplets"],
            rows,
            "Hotels are OpeNER's English sentences, without the determiners of their targets.",
        )

    def _thresholds(self, model: TargetExtractor) -> Table:
        rows: list[Row] = []
        for threshold in THRESHOLDS:
            found = model.predict(self.unseen.texts, threshold=threshold)
            confidences = [opinion.confidence or 0 for each in found for opinion in each]
            shares = (*opinion_scores(self.unseen.opinions, found)[:2], np.mean(confidences))
            right = np.mean(overlap_outcomes(self.unseen.opinions, found))
            rows.append([str(threshold), *(100 * float(share) for share in (*shares, right))])
        return Table(
            f"Threshold and confidence on the unseen domains, %{self.suffix}",
            ["Threshold", "Target P", "Target R", "Mean confidence", "Opinions right"],
            rows,
            "An opinion is right if its target and polarity match, and its expression overlaps.",
        )

    def _f1(self, predictions: list[Opinions] | list[list[list[Opinion]]], unit: str) -> list[float]:
        gold = (self.seen.opinions, self.unseen.opinions)
        return [100 * opinion_scores(*pair, unit).f1 for pair in zip(gold, predictions, strict=True)]

    def _predict_unseen(self, models: list[TargetExtractor], given: bool) -> list[list[Opinion]]:
        return [
            opinions
            for model, corpus in zip(models, self.targets, strict=True)
            for opinions in model.predict(corpus.texts, expressions_of(corpus) if given else None)
        ]

    def _fit(self, features: str, parser: BaseParser | None) -> TargetExtractor:
        return TargetExtractor(features, parser, sentiment=self.sentiment, n_jobs=self.n_jobs).fit(
            *self.training
        )

    def _read(self, domain: str, split: str) -> MarkedTexts:
        return read_opinions(self.data / "dmaste" / domain / f"{split}.txt")

    def _seen_sentiment(self) -> SentimentClassifier:
        """The bundled model has seen stars of the unseen domains, so it would flatter them."""
        scored = {
            letters(text) for d in SEEN for split in ("dev", "test") for text in self._read(d, split).texts
        }
        files = [path for domain in SEEN if (path := self.data / "amazon_stars" / f"{domain}.txt").exists()]
        reviews = (pair for path in files for pair in zip(*read_amazon_stars(path), strict=True))
        texts, labels = zip(*(pair for pair in reviews if letters(pair[0]) not in scored), strict=True)
        return SentimentClassifier(n_jobs=self.n_jobs).fit(texts, labels)


def _other_corpora(data: Path, split: str, n_jobs: int | None) -> Table:
    def parts(name: str) -> list[MarkedTexts]:
        files = ("train.xml", "val.xml" if split == "dev" else "test.xml")
        return [
            read_opinions(data / name / f)
            for f in (files if name == "mams" else ("train.json", f"{split}.json"))
        ]

    english, spanish, restaurants = parts("opener_en"), parts("opener_es"), parts("mams")
    scored = [
        ("OpeNER English, retrained", TargetExtractor(n_jobs=n_jobs).fit(*english[0]), english[1]),
        (
            "OpeNER Spanish, retrained, no parser",
            TargetExtractor("rich", False, n_jobs=n_jobs).fit(*spanish[0]),
            spanish[1],
        ),
        (
            "MAMS (targets only), retrained",
            TargetExtractor(n_jobs=n_jobs).fit(*restaurants[0]),
            restaurants[1],
        ),
    ]
    return model_table("Other corpora, %" + " (development figures)" * (split == "dev"), scored)


def without_determiners(corpus: MarkedTexts) -> MarkedTexts:
    determiner = re.compile(r"(the|an?|this|that|these|those|our|my|their|its) (?=\w)", re.IGNORECASE)

    def trimmed(text: str, opinion: Opinion) -> Opinion:
        match = opinion.target and determiner.match(text, *opinion.target)
        return opinion._replace(target=Span(match.end(), match.endpos)) if match else opinion

    pairs = zip(corpus.texts, corpus.opinions, strict=True)
    return MarkedTexts(corpus.texts, [[trimmed(text, opinion) for opinion in each] for text, each in pairs])
