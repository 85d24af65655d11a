import os
import signal

import numpy as np
import pandas as pd
import pytest
from reference.reviews import made_up

import mcx

bag = pytest.importorskip("dask.bag")
dataframe = pytest.importorskip("dask.dataframe")

TEXTS, LABELS = made_up("books", 200)
TARGET = made_up("fans", 200, 0.7, seed=1)[0]


def assert_same(model, expected):
    np.testing.assert_allclose(model.target_prior_, expected.target_prior_, atol=1e-6)
    np.testing.assert_allclose(model.predict_proba(TARGET), expected.predict_proba(TARGET), atol=1e-5)
    assert model.predict(TARGET).tolist() == expected.predict(TARGET).tolist()


def test_fitting_equals_the_local_fit(client):
    frame = dataframe.from_pandas(pd.DataFrame({"text": TEXTS, "label": LABELS}), npartitions=3)
    target = bag.from_sequence(TARGET, npartitions=4)
    model = mcx.distributed.fit_sentiment(mcx.SentimentClassifier(), frame, "label", target)
    assert_same(model, mcx.SentimentClassifier().fit(TEXTS, LABELS, TARGET))


def test_fitting_survives_the_death_of_a_worker(fatal):
    texts = fatal(bag.from_sequence(TEXTS, npartitions=4), "source")
    model = mcx.distributed.fit_sentiment(mcx.SentimentClassifier(), texts, LABELS)
    assert_same(model, mcx.SentimentClassifier().fit(TEXTS, LABELS))


def test_adapting_survives_the_death_of_a_worker(client, monkeypatch):
    from mcx.distributed.sentiment import _PartitionedPresence

    per_term, killed = _PartitionedPresence.per_term, []

    def kill_once(self, values):
        result = per_term(self, values)
        if not killed:  # the busiest worker, which by now holds partitions that the later passes need
            holdings = client.has_what()
            killed.append(client.run(os.getpid)[max(holdings, key=lambda worker: len(holdings[worker]))])
            os.kill(killed[0], signal.SIGTERM)
        return result

    monkeypatch.setattr(_PartitionedPresence, "per_term", kill_once)
    source = mcx.SentimentClassifier().fit(TEXTS, LABELS)
    records = bag.from_sequence([{"review": text} for text in TARGET], npartitions=4)
    assert_same(mcx.distributed.adapt_sentiment(source, records), source.adapt(TARGET))
    client.wait_for_workers(2)
    assert killed[0] not in client.run(os.getpid).values()


def test_mistakes_are_named(client):
    frame = dataframe.from_pandas(pd.DataFrame({"text": TEXTS}), npartitions=2)
    with pytest.raises(ValueError, match="no column 'stars'"):
        mcx.distributed.fit_sentiment(mcx.SentimentClassifier(), frame, "stars")
    with pytest.raises(ValueError, match="200 texts but 2 labels"):
        mcx.distributed.fit_sentiment(mcx.SentimentClassifier(), frame, [0, 1])
    with pytest.raises(ValueError, match="only method='adaptive'"):
        mcx.distributed.fit_sentiment(mcx.SentimentClassifier("paper"), frame, LABELS)
