"""Statements against DistilBERT, and themes against MiniLM with k-means, on real reviews of an app."""

import pandas as pd
import pytest
import torch
from peers import PRECISIONS, distilbert_signs, minilm_vectors
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

import mcx
from mcx.statements.model import StatementModel
from mcx.text.tokens import tokenize

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::UserWarning")


@pytest.fixture(scope="module")
def reviews(data):
    return (
        pd.read_csv(data / "exports/drive_app.csv.gz")["content"]
        .dropna()
        .sample(25_000, random_state=0)
        .tolist()
    )


def test_statements(reviews, timed, seconds, record):
    texts, model = reviews[:1500], StatementModel.pretrained()
    torch.set_num_threads(1)
    model.read(tokenize(texts[:64]))
    ours, _ = timed(lambda: model.read(tokenize(texts)).table(), rounds=2)
    n_tokens = len(tokenize(texts))
    for precision in PRECISIONS:
        distilbert_signs(texts[:64], precision)
        theirs = seconds(lambda precision=precision: distilbert_signs(texts, precision), rounds=2)
        detail = f"{n_tokens / ours:,.0f} tokens/s against {n_tokens / theirs:,.0f}; the best of 2 each"
        name = f"Statements from raw text, 1 thread, against DistilBERT in {precision}"
        record(name, theirs / ours, at_least=300, peer="transformers", detail=detail)


def test_themes(reviews, timed, seconds, record):
    torch.set_num_threads(2)
    mcx.analyze(reviews[:200], opinions=False)
    ours, _ = timed(lambda: mcx.ThemeModel(n_jobs=2).fit_predict(reviews), rounds=1)
    whole = seconds(lambda: mcx.analyze(reviews, 2, opinions=False).themes(), rounds=1)
    record(
        "`mcx.analyze` on the same 25,000 reviews, without opinions",
        whole,
        "s",
        detail="sentiment, statements and themes",
    )
    for precision in PRECISIONS:
        minilm_vectors(reviews[:200], precision)
        with threadpool_limits(2):
            theirs = seconds(
                lambda precision=precision: KMeans(25, n_init=1).fit(minilm_vectors(reviews, precision)),
                rounds=1,
            )
        name = f"`ThemeModel` on 25,000 reviews, 2 threads, against MiniLM in {precision} with k-means"
        record(
            name,
            theirs / ours,
            at_least=50,
            peer="sentence-transformers",
            detail=f"{ours:.2f} s against {theirs:.0f} s",
        )
