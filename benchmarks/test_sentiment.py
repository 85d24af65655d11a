"""The adaptive sentiment classifier against TF-IDF with logistic regression, and against fastText."""

import random
import re
import tracemalloc

import pytest
from threadpoolctl import threadpool_limits

from mcx import SentimentClassifier
from mcx.datasets import read_amazon_stars, read_blitzer
from mcx.experiments.sentiment_adaptive import tfidf_baseline


@pytest.fixture(scope="module")
def blitzer(data):
    return {
        name: read_blitzer(data / "blitzer" / name) for name in ("books", "dvd", "electronics", "kitchen")
    }


@pytest.fixture(scope="module")
def stars(data):
    corpora = [read_amazon_stars(path) for path in sorted(data.glob("amazon_stars/*.txt"))]
    pairs = [pair for corpus in corpora for pair in zip(*corpus, strict=True)]
    random.Random(0).shuffle(pairs)
    return tuple(zip(*pairs, strict=True))


@pytest.mark.parametrize(("source", "target"), [("books", "kitchen"), ("electronics", "dvd")])
def test_pair(blitzer, source, target, timed, seconds, record):
    labelled, texts = blitzer[source], blitzer[target].texts
    ours, _ = timed(lambda: SentimentClassifier(n_jobs=1).fit(*labelled, X_target=texts).predict(texts))
    with threadpool_limits(1):
        theirs = seconds(lambda: tfidf_baseline().fit(*labelled).predict(texts))
    measure = f"Sentiment: fit, adapt and predict {source} → {target}, against TF-IDF + LR"
    record(
        measure, theirs / ours, at_least=2, peer="scikit-learn", detail=f"{ours:.2f} s against {theirs:.2f} s"
    )


def test_predict(blitzer, tmp_path, timed, seconds, record):
    fasttext = pytest.importorskip("fasttext")

    def normalised(text):
        return " ".join(re.findall(r"\w+|[^\w\s]", text.lower()))

    training = tmp_path / "training.txt"
    lines = [f"__label__{label} {normalised(text)}\n" for text, label in zip(*blitzer["books"], strict=True)]
    random.Random(0).shuffle(lines)
    training.write_text("".join(lines), encoding="utf-8")
    peer = fasttext.train_supervised(str(training), wordNgrams=2, epoch=25, lr=0.5, thread=1, verbose=0)
    model = SentimentClassifier(n_jobs=1).fit(*blitzer["books"], X_target=blitzer["kitchen"].texts)
    texts = [text for corpus in blitzer.values() for text in corpus.texts]
    prepared = [normalised(text) for text in texts]

    ours, _ = timed(lambda: model.predict(texts))
    theirs = seconds(lambda: peer.predict(prepared))
    measure = "Sentiment: predict from raw text, against fastText with bigrams on normalised text"
    record(
        measure, theirs / ours, at_least=1.5, peer="fasttext", detail=f"{len(texts) / ours:,.0f} reviews/s"
    )


def test_ten_times_the_texts(stars, timed, seconds, record):
    texts, labels = stars

    def fit(size):
        return SentimentClassifier(n_jobs=1).fit(texts[:size], labels[:size], X_target=texts[-size:])

    def peak(size):
        tracemalloc.start()
        fit(size)
        _, highest = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return highest

    large, _ = timed(lambda: fit(30_000), rounds=3)
    detail = f"30,000 labelled and 30,000 unlabelled reviews take {large:.1f} s"
    record(
        "Sentiment: fit time at ten times the texts",
        large / seconds(lambda: fit(3000), rounds=3),
        at_most=12,
        detail=detail,
    )
    record(
        "Sentiment: fit memory at ten times the texts", peak(30_000) / peak(3000), at_most=12, detail="arrays"
    )


def test_adapt_bundled(stars, timed, record):
    model = SentimentClassifier.pretrained().set_params(n_jobs=1)
    ours, _ = timed(lambda: model.adapt(stars[0][:20_000]), rounds=3)
    record("Sentiment: adapt the bundled model to 20,000 reviews", ours, "s")
