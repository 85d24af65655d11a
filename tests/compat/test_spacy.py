import subprocess
import sys

import pytest
from reference import shop

import mcx

pytestmark = pytest.mark.external
TEXTS = ["  The lid isn’t good, but I love the colour.", "", "My parcel was late."]


@pytest.fixture(scope="module")
def spacy():
    import spacy

    return spacy


def test_the_entry_point_needs_no_import():
    code = (
        "import spacy; nlp = spacy.blank('en'); nlp.add_pipe('mcx'); print(nlp('An awful lid.')._.sentiment)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "negative"


def test_a_doc_holds_the_results_and_can_be_saved(spacy):
    nlp = spacy.blank("en")
    nlp.add_pipe("mcx")
    saved = spacy.tokens.DocBin(docs=nlp.pipe(TEXTS), store_user_data=True).to_bytes()
    docs = list(spacy.tokens.DocBin(store_user_data=True).from_bytes(saved).get_docs(nlp.vocab))
    found = [(doc._.sentiment, doc._.sentiment_probability, doc._.opinions, doc._.statements) for doc in docs]
    assert found == [review[2:] for review in mcx.analyze(TEXTS, adapt=False)]
    assert [(span.text, span.label_) for span in docs[0].spans["targets"]] == [
        ("lid", "negative"),
        ("colour", "positive"),
    ]
    assert [span.label_ for span in docs[0].spans["statements"]] == ["complaint", "praise"]


def test_an_analyser_is_saved_with_the_pipeline(spacy, tmp_path):
    mcx.Analyzer({"Shipping": ["parcel"]}, opinions=False).fit(shop.reviews(20)[0]).save(tmp_path / "a.mcx")
    nlp = spacy.blank("en")
    nlp.add_pipe("mcx", config={"model": str(tmp_path / "a.mcx")})
    nlp.to_disk(tmp_path / "pipeline")
    (tmp_path / "a.mcx").unlink()
    assert spacy.load(tmp_path / "pipeline")(TEXTS[2])._.statements[0].themes == ["Shipping"]
