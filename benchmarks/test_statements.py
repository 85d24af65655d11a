"""Statements against DistilBERT, and themes against MiniLM, on real reviews of an app."""

from functools import partial

import pandas as pd
import pytest
import torch
from peers import PRECISIONS, distilbert_signs, minilm_vectors
from threadpoolctl import threadpool_limits

import mcx
from mcx.statements.model import StatementModel
from mcx.text.tokens import tokenize

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::UserWarning")

PEER_STEP = (
    20  # MiniLM would take many minutes on all the reviews, and its time is in proportion to their number
)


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
        minilm_vectors(reviews[:100], precision)
        with threadpool_limits(2):
            theirs = PEER_STEP * seconds(partial(minilm_vectors, reviews[::PEER_STEP], precision), rounds=1)
        name = f"`ThemeModel` on 25,000 reviews, 2 threads, against MiniLM in {precision}"
        record(
            name,
            theirs / ours,
            at_least=50,
            peer="sentence-transformers",
            detail=f"{ours:.2f} s against {theirs:.0f} s, projected from one review in {PEER_STEP}, before any k-means",
        )
