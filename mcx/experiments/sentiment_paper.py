"""The experiments of Domeniconi et al. (2015), beside the figures that they published."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import StratifiedShuffleSplit

from mcx._types import Array, bounds_of
from mcx.evaluation.table import Table
from mcx.experiments.sentiment_corpora import BLITZER, BLITZER_PAIRS, Corpora
from mcx.markov import MarkovChainClassifier
from mcx.selection import SUPERVISED, TermSelector
from mcx.sentiment.paper import paper_vectorizer, relative_frequencies

PUBLISHED_PAIRS = {
    ("books", "dvd"): 76.92,
    ("dvd", "books"): 78.79,
    ("books", "electronics"): 74.80,
    ("electronics", "books"): 71.65,
    ("dvd", "electronics"): 79.21,
    ("electronics", "dvd"): 73.91,
}
PUBLISHED_DOMAINS = {"books": 76.77, "dvd": 83.50, "electronics": 80.90}
SPLITS = 10
COLUMNS = ["mcx", "Published", "Difference"]


def paper_tables(corpora: Corpora, n_jobs: int) -> Iterator[Table]:
    runs, best = _Runs(corpora, n_jobs), TermSelector("chi2", k=250)

    across = {pair: runs.across(best, *pair) for pair in BLITZER_PAIRS}
    rows = [_row(" → ".join(pair), figure, PUBLISHED_PAIRS.get(pair)) for pair, figure in across.items()]
    six = np.mean([[across[pair], published] for pair, published in PUBLISHED_PAIRS.items()], axis=0)
    rows += [_row("Mean of the paper's six", *six), _row("Mean of all twelve", np.mean([*across.values()]))]
    note = (
        "Blitzer, title and text; χ² with k = 250, chosen with the source's labels only; one step. "
        "The paper also quotes means of 76.92 for SFA and 77.75 for PBT."
    )
    yield Table("The published method across domains: accuracy, %", ["Pair", *COLUMNS], rows, note, 2)

    rows = [_row(name, runs.within(best, name), PUBLISHED_DOMAINS.get(name)) for name in BLITZER]
    note = f"The mean of {SPLITS} random splits into 1,600 and 400 reviews."
    yield Table("The published method within a domain: accuracy, %", ["Domain", *COLUMNS], rows, note, 2)

    selectors = {
        f"Document frequency ≥ {n}": TermSelector("document_frequency", min_df=n) for n in (25, 50, 75, 100)
    }
    lexicon = corpora.folder / "opinion_lexicon"
    selectors["Opinion lexicon"] = TermSelector("lexicon", lexicon=lexicon, terms=runs.terms)
    for name, method in (("Information gain", "information_gain"), ("χ²", "chi2")):
        selectors |= {f"{name}, k = {k}": TermSelector(method, k) for k in (250, 500, 750, 1000)}
    rows = [[name, *runs.means(selector)] for name, selector in selectors.items()]
    rows += [[f"χ², k = 250, {steps} steps", *runs.means(best, steps)] for steps in (2, 3, 5)]
    note = "Means over the paper's six pairs and three domains. The paper gives its sweeps only as plots."
    yield Table("The published method's selectors: accuracy, %", ["Terms", "Across", "Within"], rows, note, 2)


def _row(name: str, measured: Any, published: Any = None) -> list[Any]:
    if published is None:
        return [name, float(measured), None, None]
    return [name, float(measured), float(published), float(measured - published)]


class _Runs:
    """All four domains are vectorised once; a term that a pair lacks takes no part in its chain."""

    def __init__(self, corpora: Corpora, n_jobs: int) -> None:
        vectorizer = paper_vectorizer(n_jobs=n_jobs)
        counts = vectorizer.fit_transform([text for name in BLITZER for text in corpora[name].texts])
        self.weights, self.terms = relative_frequencies(counts), vectorizer.get_feature_names_out().tolist()
        self.labels = np.array([label == "positive" for name in BLITZER for label in corpora[name].labels])
        bounds = bounds_of([len(corpora[name].texts) for name in BLITZER])
        self.rows = dict(zip(BLITZER, np.split(np.arange(bounds[-1]), bounds[1:-1]), strict=True))
        self.n_jobs = n_jobs

    def across(self, selector: TermSelector, source: str, target: str, steps: int = 1) -> float:
        return self._accuracy(selector, self.rows[source], self.rows[target], steps)

    def within(self, selector: TermSelector, domain: str, steps: int = 1) -> float:
        rows = self.rows[domain]
        splits = StratifiedShuffleSplit(SPLITS, test_size=0.2, random_state=0).split(rows, self.labels[rows])
        return float(
            np.mean([self._accuracy(selector, rows[train], rows[test], steps) for train, test in splits])
        )

    def means(self, selector: TermSelector, steps: int = 1) -> list[float]:
        across = [self.across(selector, *pair, steps) for pair in PUBLISHED_PAIRS]
        within = [self.within(selector, domain, steps) for domain in PUBLISHED_DOMAINS]
        return [float(np.mean(across)), float(np.mean(within))]

    def _accuracy(self, selector: TermSelector, train: Array, test: Array, steps: int) -> float:
        if selector.method in SUPERVISED:
            selector = clone(selector).fit(self.weights[train], self.labels[train])
        else:
            selector = TermSelector(**selector.get_params()).fit(self.weights[np.concatenate([train, test])])
        source, target = selector.transform(self.weights[train]), selector.transform(self.weights[test])
        chain = MarkovChainClassifier(steps, n_jobs=self.n_jobs).fit(source, self.labels[train], target)
        return 100 * chain.score(target, self.labels[test])
