"""The whole extractor, from raw text, against spaCy's small tagger and parser alone. One thread each."""

import pytest
import spacy
from threadpoolctl import threadpool_limits

import mcx
from mcx.datasets.opinions import pooled

pytestmark = pytest.mark.filterwarnings("ignore::mcx.DataWarning")


@pytest.fixture(scope="module")
def corpus(data):
    return pooled(map(mcx.datasets.read_opinions, sorted(data.glob("dmaste/*/*.txt"))))


@pytest.fixture(scope="module")
def spacy_seconds(corpus, seconds):
    pipeline = spacy.load("en_core_web_sm", exclude=["ner", "lemmatizer", "attribute_ruler", "senter"])
    with threadpool_limits(1):
        return seconds(lambda: sum(map(len, pipeline.pipe(corpus.texts))), rounds=1)


def test_extraction(corpus, spacy_seconds, timed, record):
    extractor = mcx.TargetExtractor.pretrained().set_params(n_jobs=1)
    extractor.predict(corpus.texts[:10])
    ours, _ = timed(lambda: extractor.predict(corpus.texts), rounds=3)
    words = sum(len(text.split()) for text in corpus.texts)
    detail = f"{words / ours:,.0f} tokens/s against {words / spacy_seconds:,.0f}"
    record("Raw text to opinions, 1 thread", spacy_seconds / ours, at_least=20, peer="spacy", detail=detail)


def test_training(corpus, spacy_seconds, timed, record):
    mcx.TargetExtractor().fit(corpus.texts[:50], corpus.opinions[:50])  # compiles
    ours, _ = timed(lambda: mcx.TargetExtractor(n_jobs=1).fit(*corpus), rounds=1)
    detail = f"{ours:.1f} s against {spacy_seconds:.1f} s"
    name = "Training on all of DMASTE, against parsing it, 1 thread"
    record(name, spacy_seconds / ours, at_least=1, peer="spacy", detail=detail)
