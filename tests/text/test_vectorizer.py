import pickle
import random

import numpy as np
import pytest
from nltk.stem import PorterStemmer, SnowballStemmer
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import mcx
from mcx.text import tokens, vocabulary

WORDS = "the The fan is not quiet Quiet noisy running café CAFÉ 12 international internationally".split()


def texts_of(seed, count=60, words=WORDS):
    generator = random.Random(seed)
    return [
        "".join(
            generator.choice(words) + generator.choice([" ", ", ", ". "])
            for _ in range(generator.randrange(12))
        )
        for _ in range(count)
    ]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "settings",
    [
        {"ngram_range": (1, 1)},
        {"ngram_range": (1, 1), "min_df": 0.35, "stop_words": ["fan"]},
        {"ngram_range": (1, 2), "min_df": 2},
        {"ngram_range": (2, 4)},
        {"ngram_range": (1, 3), "min_df": 0.05, "stop_words": "english"},
        {"ngram_range": (1, 2), "stop_words": ["the", "fan"]},
    ],
)
def test_counts_equal_scikit_learns(seed, settings, monkeypatch):
    monkeypatch.setattr(vocabulary, "BLOCK_UNITS", 16)
    monkeypatch.setattr(tokens, "BLOCK_CHARACTERS", (1, 1000))
    ours, theirs = mcx.Vectorizer(**settings, n_jobs=seed + 1), CountVectorizer(**settings)
    texts, others = texts_of(seed), texts_of(seed + 9, words=[*WORDS, "unseen"])
    counts = ours.fit_transform(texts)
    assert np.array_equal(counts.toarray(), theirs.fit_transform(texts).toarray())
    assert ours.vocabulary_ == theirs.vocabulary_
    assert ours.get_feature_names_out().tolist() == theirs.get_feature_names_out().tolist()
    assert np.array_equal(ours.transform(others).toarray(), theirs.transform(others).toarray())
    assert counts.indices.tolist() == counts.toarray().nonzero()[1].tolist()


@pytest.mark.parametrize(
    ("name", "oracle"),
    [("porter", PorterStemmer("ORIGINAL_ALGORITHM")), ("english", SnowballStemmer("english"))],
)
def test_named_stemmers_equal_nltks(name, oracle):
    texts = ["Running fans sounded noisy; the batteries died, happily", "a fan runs relational conditions"]
    fast, slow = mcx.Vectorizer(stemmer=name).fit(texts), mcx.Vectorizer(stemmer=oracle).fit(texts)
    assert fast.vocabulary_ == slow.vocabulary_
    assert "batteri" in fast.vocabulary_


def test_stems_of_single_words_are_counted_together():
    vectorizer = mcx.Vectorizer((1, 1), stemmer="porter", stop_words=["running", "the"])
    assert vectorizer.fit_transform(["Fans, fan running", "the dying fan"]).toarray().tolist() == [
        [0, 2],
        [1, 1],
    ]
    assert vectorizer.get_feature_names_out().tolist() == ["dy", "fan"]


def test_token_kinds():
    names = (
        mcx.Vectorizer((1, 1), token_kinds=("emoji", "punctuation")).fit(["a 1 😍 !"]).get_feature_names_out()
    )
    assert names.tolist() == ["!", "😍"]


def test_saving_pickling_and_pipelines(tmp_path):
    texts = texts_of(0)
    model = mcx.Vectorizer(stemmer="porter", stop_words={"the"})
    counts = model.fit_transform(texts)
    model.save(tmp_path / "model.mcx")
    for copy in (
        mcx.load(tmp_path / "model.mcx"),
        pickle.loads(pickle.dumps(model)),
        clone(model).fit(texts),
    ):
        assert (copy.transform(texts) != counts).nnz == 0
    labels = ["noisy" in text for text in texts]
    assert make_pipeline(mcx.Vectorizer(), LogisticRegression()).fit(texts, labels).score(texts, labels) > 0.9
    assert model.transform([]).shape == (0, counts.shape[1])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"ngram_range": (2, 1)}, "ngram_range"),
        ({"min_df": 1.5}, "min_df must"),
        ({"min_df": 9}, "leave no terms"),
        ({"stemmer": "klingon"}, "no stemmer named"),
        ({"stop_words": "german"}, "stop_words"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        mcx.Vectorizer(**settings).fit(["a quiet fan"])


def test_misuse(tmp_path):
    with pytest.raises(NotFittedError):
        mcx.Vectorizer().transform(["a"])
    with pytest.raises(TypeError, match="name the stemmer"):
        mcx.Vectorizer(stemmer=str.upper).fit(["a"]).save(tmp_path / "model.mcx")
