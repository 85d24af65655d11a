"""Fit and adapt the sentiment classifier over all the partitions of Dask collections.

The texts and their terms stay on the workers. The client holds the model and a few numbers for each text.
"""

from collections.abc import Iterable
from operator import attrgetter
from typing import Any

import dask
import numpy as np

from mcx._types import Array, bounds_of
from mcx.distributed.partitions import computed, each, joint_terms, persisted, shared, summed, tokenized
from mcx.sentiment.classifier import SentimentClassifier
from mcx.sentiment.languages import Language, find_language
from mcx.sentiment.presence import LocalPresence
from mcx.sentiment.terms import LocalCorpus
from mcx.text.vocabulary import Vocabulary


def fit_sentiment(
    classifier: SentimentClassifier,
    X: Any,
    y: Any,
    X_target: Any = None,
    *,
    domains: Any = None,
    text_column: str | None = None,
) -> SentimentClassifier:
    """Return a copy of `classifier`, fitted as its own `fit` would fit it on all the texts.

    Parameters
    ----------
    classifier : SentimentClassifier
        Only its settings are used. Its method must be "adaptive".
    X : dask DataFrame, Series or Bag
        The labelled texts. A Bag holds texts or dicts.
    y : str, dask Series or Bag, or list
        The name of the column of `X` that holds the labels, or the labels themselves in the texts' order.
    X_target : dask DataFrame, Series or Bag, optional
        Unlabelled texts to adapt to.
    domains : optional
        The domain of each labelled text, given as `y` is.
    text_column : str, optional
        By default it is found as ``mcx analyze`` finds it.

    Returns
    -------
    SentimentClassifier
        An ordinary one, on the client.
    """
    if classifier.method != "adaptive":
        raise ValueError(f"only method='adaptive' can be fitted on a cluster, not {classifier.method!r}")
    language = find_language(classifier.language)
    source = _PartitionedCorpus(X, text_column, language)
    target = None if X_target is None else _PartitionedCorpus(X_target, text_column, language)
    model = SentimentClassifier(**classifier.get_params())
    return model._fit_corpora(source, _values(y, X), target, _values(domains, X))


def adapt_sentiment(
    classifier: SentimentClassifier, texts: Any, prior: Any = None, *, text_column: str | None = None
) -> SentimentClassifier:
    """Return what ``classifier.adapt`` would for all the texts of a collection.

    Parameters
    ----------
    classifier : SentimentClassifier
        A fitted one.
    texts : dask DataFrame, Series or Bag
    prior : sequence or dict of shares, optional
        As for `SentimentClassifier.adapt`.
    text_column : str, optional
        By default it is found as ``mcx analyze`` finds it.

    Returns
    -------
    SentimentClassifier
        A new model; `classifier` does not change.
    """
    corpus = _PartitionedCorpus(texts, text_column, classifier._adaptive("adapt").rules)
    return classifier._adapt_corpus(corpus, prior)


class _PartitionedCorpus:
    """A `Corpus` whose parts are on the workers."""

    def __init__(self, collection: Any, text_column: str | None, language: Language) -> None:
        self.parts = persisted(each(LocalCorpus.of, tokenized(collection, text_column), language))
        scales, sizes = zip(*computed(*each(attrgetter("scales", "n_tokens"), self.parts)), strict=True)
        self.scales, self.bounds = np.concatenate(scales), bounds_of([len(part) for part in scales])
        self.n_texts, self.n_tokens = len(self.scales), sum(sizes)

    def terms(self, longest: int, min_texts: int) -> Vocabulary:
        return joint_terms(each(attrgetter("units"), self.parts), range(1, longest + 1), lambda _: min_texts)[
            0
        ]

    def find(self, vocabulary: Vocabulary) -> "_PartitionedPresence":
        parts = persisted(each(LocalCorpus.find, self.parts, vocabulary))
        return _PartitionedPresence(parts, self.scales, self.bounds)


class _PartitionedPresence:
    """A `Presence` whose rows are on the workers."""

    def __init__(self, parts: list[Any], scales: Array, bounds: Array) -> None:
        self.parts, self.scales, self.bounds = parts, scales, bounds

    def per_text(self, term_values: Array) -> Array:
        return np.concatenate(computed(*each(LocalPresence.per_text, self.parts, term_values)))

    def per_term(self, text_values: Array) -> Array:
        pairs = zip(self.parts, np.split(text_values, self.bounds[1:-1]), strict=True)
        sums = [dask.delayed(LocalPresence.per_term)(part, shared(values)) for part, values in pairs]
        return np.array(computed(summed(sums))[0])  # a copy, since what arrives may be read-only


def _values(given: Any, collection: Any) -> Iterable[Any]:
    """Bring one label or the like for each text to the client."""
    if isinstance(given, str):
        if not hasattr(collection, "pluck") and given not in getattr(collection, "columns", ()):
            raise ValueError(f"the collection has no column {given!r}")
        given = collection.pluck(given, None) if hasattr(collection, "pluck") else collection[given]
    return given.compute() if dask.is_dask_collection(given) else given
