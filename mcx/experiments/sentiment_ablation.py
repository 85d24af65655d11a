"""What each part of the adaptive method is worth: the method with one part changed at a time."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

import numpy as np

from mcx._softmax import softmax
from mcx._types import Array
from mcx.evaluation.sentiment import score_probabilities
from mcx.evaluation.table import Table
from mcx.experiments.sentiment_corpora import (
    BLITZER_PAIRS,
    STARS_PAIRS,
    WEBIS_PAIRS,
    Corpora,
    language_of,
    true_shares,
)
from mcx.sentiment.inputs import encode_labels
from mcx.sentiment.languages import Language, find_language
from mcx.sentiment.probability import likeliest_shares, log_shares, matching_bias
from mcx.sentiment.source import fit_source
from mcx.sentiment.spreading import spread_polarity
from mcx.sentiment.target_domain import TargetDomain
from mcx.sentiment.terms import LocalCorpus
from mcx.text.tokens import tokenize

WHOLE = "The whole method"
Variant = tuple[str, Array, Array]  # its name, its logits, and the class balance that it expects


def ablation_table(corpora: Corpora, n_jobs: int) -> Table:
    blitzer, stars, webis = (_means(corpora, p, n_jobs) for p in (BLITZER_PAIRS, STARS_PAIRS, WEBIS_PAIRS))
    return Table(
        "Ablation of the adaptive method, %",
        ["Variant", "Blitzer, accuracy", "German, accuracy", "Skewed, macro-F1", "Skewed, share error"],
        [[name, blitzer[name][0], webis[name][0], *stars[name][1:]] for name in blitzer],
        "Means over the pairs. The German and skewed Amazon columns are development figures. "
        "The Blitzer and German targets are balanced, so assuming equal shares happens to be right there.",
    )


def _means(corpora: Corpora, pairs: list[tuple[str, str]], n_jobs: int) -> dict[str, list[float]]:
    """Accuracy, macro-F1 and share error of each variant."""
    figures = defaultdict(list)
    whole = find_language(language_of(pairs[0][0]))
    languages = {
        WHOLE: whole,
        "No marks of negation": replace(whole, negators=""),
        "No stemming": replace(whole, stemmer=None),
        "No pairs of words": replace(whole, longest_term=1),
    }
    for reading, language in languages.items():
        for source_name, group in groupby(pairs, key=lambda pair: pair[0]):
            texts, labels = corpora[source_name]
            classes, codes = encode_labels(labels, len(texts))
            source = fit_source(_corpus(texts, language, n_jobs), codes, 0 * codes, language.longest_term)
            for corpus in (corpora[name] for _, name in group):
                target, truth = (
                    TargetDomain(source, _corpus(corpus.texts, language, n_jobs)),
                    true_shares(corpus),
                )
                variants = [_spread(reading, target, target.estimate_shares())]
                if reading == WHOLE:
                    variants += _other_adaptations(target, truth)
                for name, logits, shares in variants:
                    score = score_probabilities("", "", corpus.labels, softmax(logits), classes)
                    figures[name].append([score.accuracy, score.macro_f1, abs(shares[1] - truth[1])])
    return {name: (100 * np.mean(rows, axis=0)).tolist() for name, rows in figures.items()}


def _corpus(texts: list[str], language: Language, n_jobs: int) -> LocalCorpus:
    return LocalCorpus.of(tokenize(texts, n_jobs), language, n_jobs)


def _spread(name: str, target: TargetDomain, shares: Array, **settings: int) -> Variant:
    return name, spread_polarity(target, shares, **settings)[0].logits(target.presence), shares


def _other_adaptations(target: TargetDomain, truth: Array) -> Iterator[Variant]:
    source, estimate = target.source, target.estimate_shares()
    logits = target.scores(target.source_weights) + source.model.bias
    yield _spread("Balance given", target, truth)
    yield _spread("Balance by EM over all terms", target, likeliest_shares(logits, pull=0))
    yield _spread("Balance assumed equal", target, np.array([0.5, 0.5]))
    yield _spread("One round of spreading", target, estimate, rounds=1)
    yield "No spreading", logits + matching_bias(logits, estimate), estimate
    yield "No adaptation", logits + log_shares(source.shares), source.shares
