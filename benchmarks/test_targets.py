"""The whole extractor, from raw text, against spaCy's small tagger and parser alone. One thread each."""

import pytest

import mcx
from mcx.datasets.opinions import pooled

pytestmark = pytest.mark.filterwarnings("ignore::mcx.DataWarning")


@pytest.fixture(scope="module")
def corpus(data):
    return pooled(map(mcx.datasets.read_opinions, sorted(data.glob("dmaste/*/*.txt"))))


@pytest.fixture(scope="module")
def peer(corpus, tuned_spacy):
    return tuned_spacy(corpus.texts[::7])


def test_extraction(corpus, peer, timed, seconds, record):
    extractor, texts = mcx.TargetExtractor.pretrained().set_params(n_jobs=1), corpus.texts[::3]
    extractor.predict(texts[:200])
    ours, _ = timed(lambda: extractor.predict(texts), rounds=3)
    theirs, words = seconds(lambda: peer(texts), rounds=3), sum(len(text.split()) for text in texts)
    detail = f"{words / ours:,.0f} tokens/s against {words / theirs:,.0f}, in batches of {peer.args[0]}"
    record(
        "Raw text to opinions, statements included, 1 thread",
        theirs / ours,
        at_least=20,
        peer="spacy",
        detail=detail,
    )


def test_training(corpus, peer, timed, seconds, record):
    mcx.TargetExtractor().fit(corpus.texts[:50], corpus.opinions[:50])  # compiles
    ours, _ = timed(lambda: mcx.TargetExtractor(n_jobs=1).fit(*corpus), rounds=1)
    theirs = seconds(lambda: peer(corpus.texts), rounds=1)
    name = "Training on all of DMASTE, against parsing it, 1 thread"
    record(name, theirs / ours, at_least=1, peer="spacy", detail=f"{ours:.1f} s against {theirs:.1f} s")
