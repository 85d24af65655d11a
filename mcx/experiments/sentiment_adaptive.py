"""The accuracy tables of the adaptive method and of the bundled model."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mcx.datasets.reviews import LabelledTexts
from mcx.evaluation.sentiment import SentimentScore, score_probabilities
from mcx.evaluation.table import Table, show_interval
from mcx.experiments.sentiment_corpora import (
    BLITZER,
    BLITZER_PAIRS,
    STARS,
    STARS_PAIRS,
    WEBIS_PAIRS,
    Corpora,
    language_of,
    resampled,
    subset,
    true_shares,
)
from mcx.sentiment.classifier import SentimentClassifier

BALANCES = (0.1, 0.3, 0.5, 0.7, 0.9)
BALANCE_PAIRS = {
    "Books to Amazon": STARS_PAIRS,
    "Amazon home, 90% positive, to Amazon": [("stars home", name) for name in STARS if name != "stars home"],
    "German": WEBIS_PAIRS,
}
METRICS = {"accuracy": "accuracy", "macro_f1": "macro-F1"}
DEVELOPMENT = "Development figures: the defaults were chosen with these targets."


def adaptive_tables(corpora: Corpora, n_jobs: int) -> Iterator[Table]:
    trials = _Trials(corpora, n_jobs)
    yield trials.table(
        "Blitzer, title and text",
        BLITZER_PAIRS,
        "accuracy",
        "The target's texts are given, but neither its labels nor its class balance. Unseen half: adapted on "
        "one half of the target and scored on the other, both ways. Share error: of the estimated class "
        "balance, in points. Calibration error: the mean gap between confidence and accuracy, in points. "
        "TF-IDF + LR: sublinear 1–2 grams of at least 2 texts, C = 10.",
    )
    note = f"Three-star reviews are left out. {DEVELOPMENT}"
    yield trials.table("Blitzer's books to skewed Amazon domains", STARS_PAIRS, "macro_f1", note)
    yield trials.table("German reviews", WEBIS_PAIRS, "accuracy", DEVELOPMENT)
    sentences = [("DynaSent dev", "DynaSent test")]
    yield trials.table("DynaSent round 1, three classes", sentences, "macro_f1", DEVELOPMENT)
    yield trials.balance_table()
    yield bundled_table(corpora, n_jobs)


def tfidf_baseline() -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    vectorizer = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, min_df=2)
    return make_pipeline(vectorizer, LogisticRegression(C=10, max_iter=1000))


def bundled_table(corpora: Corpora, n_jobs: int) -> Table:
    sentences = corpora["DynaSent test"]
    targets = {f"Blitzer {name}": corpora[name] for name in BLITZER}
    others = {
        "Blitzer kitchen, 90% positive": resampled(corpora["kitchen"], 0.9),
        "DynaSent test, no neutrals": subset(
            sentences, np.flatnonzero(np.array(sentences.labels) != "neutral")
        ),
        "DynaSent test, three classes": sentences,
    }

    def row(name: str, corpus: LabelledTexts) -> list[Any]:
        model = SentimentClassifier.pretrained(neutral="neutral" in corpus.labels).set_params(n_jobs=n_jobs)
        adapted = model.adapt(corpus.texts)
        before, after = _score(model, corpus), _score(adapted, corpus)
        figures = [before.accuracy, after.accuracy, before.macro_f1, after.macro_f1]
        return [name, *_percent(*figures, _share_error(adapted, corpus), after.calibration_error)]

    rows = _with_mean([row(*item) for item in targets.items()], "Blitzer, mean")
    columns = ["Accuracy", "Accuracy, adapted", "Macro-F1", "Macro-F1, adapted", "Share error"]
    return Table(
        "The bundled sentiment model, %",
        ["Texts", *columns, "Calibration error"],
        rows + [row(*item) for item in others.items()],
        "It was trained on none of these texts. DynaSent's sentences were chosen for fooling another model.",
    )


class _Trials:
    """Fits each source once. Adapting that model is the same as fitting again with a target."""

    def __init__(self, corpora: Corpora, n_jobs: int) -> None:
        self.corpora, self.n_jobs = corpora, n_jobs
        self._fitted: dict[str, tuple[SentimentClassifier, Any]] = {}

    def models(self, source: str) -> tuple[SentimentClassifier, Any]:
        if source not in self._fitted:
            model = SentimentClassifier(language=language_of(source), n_jobs=self.n_jobs)
            corpus = self.corpora[source]
            self._fitted[source] = model.fit(*corpus), tfidf_baseline().fit(*corpus)
        return self._fitted[source]

    def table(self, title: str, pairs: list[tuple[str, str]], metric: str, note: str) -> Table:
        rows = [self._row(source, target, metric) for source, target in pairs]
        columns = [
            "Pair",
            "TF-IDF + LR",
            "Unadapted",
            "Adapted",
            "95% interval",
            "Balance given",
            "Unseen half",
        ]
        columns += ["Share error", "Calibration error"]
        return Table(f"{title}: {METRICS[metric]}, %", columns, _with_mean(rows), note)

    def _row(self, source: str, target: str, metric: str) -> list[Any]:
        (model, baseline), corpus = self.models(source), self.corpora[target]
        adapted = model.adapt(corpus.texts)
        score = _score(adapted, corpus)
        told = _score(model.adapt(corpus.texts, prior=true_shares(corpus)), corpus)
        order = np.random.default_rng(0).permutation(len(corpus.texts))
        halves = [subset(corpus, rows) for rows in np.array_split(order, 2)]
        unseen = [_score(model.adapt(seen.texts), other) for seen, other in (halves, halves[::-1])]
        return [
            f"{source} → {target}",
            *_percent(
                *(getattr(s, metric) for s in (_score(baseline, corpus), _score(model, corpus), score))
            ),
            show_interval(getattr(score, f"{metric}_interval")),
            *_percent(getattr(told, metric), np.mean([getattr(half, metric) for half in unseen])),
            *_percent(_share_error(adapted, corpus), score.calibration_error),
        ]

    def balance_table(self) -> Table:
        rows: list[list[Any]] = []
        for name, pairs in BALANCE_PAIRS.items():
            for share in BALANCES:
                figures = []
                for source, target in pairs:
                    model, corpus = self.models(source)[0], resampled(self.corpora[target], share)
                    adapted = model.adapt(corpus.texts)
                    scores = [_score(model, corpus).macro_f1, _score(adapted, corpus).macro_f1]
                    figures.append([adapted.target_prior_[1], _share_error(adapted, corpus), *scores])
                rows.append([name, *_percent(share, *np.mean(figures, axis=0))])
        columns = ["Pairs", "Positive", "Estimated", "Share error", "Macro-F1", "Macro-F1, adapted"]
        return Table("Targets resampled to other class balances, %", columns, rows, f"Means. {DEVELOPMENT}")


def _score(model: Any, corpus: LabelledTexts) -> SentimentScore:
    return score_probabilities("", "", corpus.labels, model.predict_proba(corpus.texts), model.classes_)


def _share_error(model: SentimentClassifier, corpus: LabelledTexts) -> float:
    return float(np.abs(model.target_prior_ - true_shares(corpus)).sum() / 2)


def _percent(*fractions: Any) -> list[float]:
    return [100 * float(fraction) for fraction in fractions]


def _with_mean(rows: list[list[Any]], name: str = "Mean") -> list[list[Any]]:
    columns = list(zip(*rows, strict=True))[1:]
    means = [float(np.mean(column)) if isinstance(column[0], float) else None for column in columns]
    return [*rows, [name, *means]] if len(rows) > 1 else rows
