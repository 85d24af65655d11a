"""Floors on the real corpora. ``mcx evaluate sentiment`` prints the whole tables."""

from itertools import permutations

import numpy as np
import pytest
from sklearn.metrics import f1_score

from mcx import SentimentClassifier
from mcx.experiments.sentiment_corpora import BLITZER, STARS, WEBIS, Corpora, resampled, true_shares


@pytest.fixture(scope="module")
def corpora(data):
    return Corpora(data)


def test_the_published_method(corpora):
    pairs = permutations(BLITZER[:3], 2)
    fits = ((SentimentClassifier("paper").fit(*corpora[s], X_target=corpora[t].texts), t) for s, t in pairs)
    assert np.mean([model.score(*corpora[target]) for model, target in fits]) >= 0.715


@pytest.mark.parametrize(("domains", "language", "floor"), [(BLITZER, "en", 0.845), (WEBIS, "de", 0.86)])
def test_all_pairs(corpora, domains, language, floor):
    models = {name: SentimentClassifier(language=language).fit(*corpora[name]) for name in domains}
    accuracies = []
    for source, target in permutations(domains, 2):
        accuracies.append(models[source].adapt(corpora[target].texts).score(*corpora[target]))
        assert accuracies[-1] >= models[source].score(*corpora[target]) - 0.01
    assert np.mean(accuracies) >= floor


def test_skewed_targets(corpora):
    source = SentimentClassifier().fit(*corpora["books"])
    errors, scores = [], []
    for corpus in (corpora[name] for name in STARS):
        model = source.adapt(corpus.texts)
        errors.append(abs(model.target_prior_ - true_shares(corpus))[1])
        scores.append(f1_score(corpus.labels, model.predict(corpus.texts), average="macro"))
    assert np.mean(errors) <= 0.06
    assert np.mean(scores) >= 0.7


def test_a_skewed_source(corpora):
    source = SentimentClassifier().fit(*corpora["stars home"])
    for target in (corpora["stars pet"], corpora["stars toy"], resampled(corpora["stars pet"], 0.5)):
        np.testing.assert_allclose(source.adapt(target.texts).target_prior_, true_shares(target), atol=0.07)


def test_three_classes(corpora):
    texts, labels = corpora["DynaSent test"]
    model = SentimentClassifier().fit(*corpora["DynaSent dev"], X_target=texts)
    assert f1_score(labels, model.predict(texts), average="macro") >= 0.61


def test_the_bundled_model(corpora, pretrained):
    domains = [corpora[name] for name in BLITZER]
    assert np.mean([pretrained.score(*corpus) for corpus in domains]) >= 0.88
    adapted = [pretrained.adapt(corpus.texts) for corpus in domains]
    assert np.mean([model.score(*corpus) for model, corpus in zip(adapted, domains, strict=True)]) >= 0.895
    assert all(set(model.predict(["no complaints", "not bad at all"])) == {"positive"} for model in adapted)
