import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from reference.reviews import made_up
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV

from mcx import AdaptationWarning, SentimentClassifier

METHODS = ["adaptive", "paper"]


def test_adapting_learns_the_targets_own_words(unadapted, adapted):
    unseen = made_up("fans", 400, seed=2)
    assert unadapted.score(*unseen) < 0.92
    assert adapted.score(*unseen) > 0.98
    assert adapted.predict(["so noisy", "so quiet"]).tolist() == ["negative", "positive"]


def test_fitting_with_a_target_is_fitting_and_adapting(books, fans, unadapted, adapted):
    together = SentimentClassifier(n_jobs=3).fit(*books, X_target=iter(fans[0]))
    again = unadapted.adapt(books[0]).adapt(fans[0])
    for model in (together, again):
        np.testing.assert_array_equal(model.predict_proba(fans[0]), adapted.predict_proba(fans[0]))
    assert "noisi" not in unadapted.lexicon()


@pytest.mark.parametrize("share", [0.15, 0.5, 0.85])
def test_the_balance_is_estimated(unadapted, share):
    texts, labels = made_up("fans", 600, share, seed=3)
    model = unadapted.adapt(texts)
    np.testing.assert_allclose(model.target_prior_, [1 - share, share], atol=0.06)
    assert model.score(texts, labels) > 0.93


def test_a_given_balance_is_used(books, fans, unadapted):
    for prior in ([0.2, 0.8], {"positive": 0.8, "negative": 0.2}):
        for model in (SentimentClassifier(prior=prior).fit(*books), unadapted.adapt(fans[0], prior)):
            np.testing.assert_allclose(model.target_prior_, [0.2, 0.8])
            assert model.predict_proba(["the blade"])[0, 1] > unadapted.predict_proba(["the blade"])[0, 1]


@pytest.mark.parametrize("prior", [0.8, [1.0], [0.5, 0.6], [-1, 2], [np.nan, 1], {"good": 1}, "ab"])
def test_a_bad_prior_is_refused(books, prior):
    with pytest.raises(ValueError, match="prior must give a share for each"):
        SentimentClassifier(prior=prior).fit(*books)


@pytest.mark.parametrize(
    ("target", "reason"),
    [
        ([], "has 0 usable"),
        (["", " "] * 50, "has 0 usable"),
        (["a great fan"] * 500, "has 1 usable"),
        (made_up("fans", 10)[0], "has 10 usable"),
        (made_up("fans", 300, positive_share=1)[0], "one class"),
        (made_up("fans", 300, positive_share=0)[0], "one class"),
        ([f"wort{n % 7} satz{n % 11} ding{n % 13}" for n in range(200)], "another language"),
    ],
)
def test_a_useless_target_falls_back_to_the_source(adapted, unadapted, fans, target, reason):
    with pytest.warns(AdaptationWarning, match=reason):
        model = adapted.adapt(target)
    np.testing.assert_array_equal(model.predict_proba(fans[0]), unadapted.predict_proba(fans[0]))


def test_copies_and_blanks_teach_nothing_more(unadapted, adapted, fans):
    padded = unadapted.adapt(fans[0] + [""] * 300)
    np.testing.assert_allclose(padded.predict_proba(fans[0]), adapted.predict_proba(fans[0]), atol=1e-6)
    repeated = unadapted.adapt(fans[0] * 5)
    assert np.mean(repeated.predict(fans[0]) == adapted.predict(fans[0])) > 0.99


@pytest.mark.parametrize("method", METHODS)
def test_a_prediction_does_not_depend_on_its_batch(books, fans, method):
    model = SentimentClassifier(method).fit(*books, X_target=fans[0])
    texts = [*fans[0][:20], "", "\0\ud800", "😍" * 10_000, "good " * 100_000]
    together = model.predict_proba(texts)
    with ThreadPoolExecutor(4) as pool:
        alone = np.vstack(list(pool.map(lambda text: model.predict_proba([text]), texts)))
    np.testing.assert_array_equal(alone, together)
    np.testing.assert_allclose(together.sum(axis=1), 1)
    assert model.predict([]).shape == (0,)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("names", [(-1, 1), (False, True), ("böse", "gut"), (1.0, 5.0)])
def test_labels_come_back_as_given(method, names):
    model = SentimentClassifier(method).fit(["awful fan", "great fan"], names)
    predicted = model.predict(["awful", "great"]).tolist()
    assert predicted == list(names)
    assert type(predicted[0]) is type(names[0])


@pytest.mark.parametrize("method", METHODS)
def test_three_classes(books, fans, method):
    neutral = [f"it came on day {n} in a box with the {word}" for n in range(40) for word in ("plot", "cord")]
    texts, labels = books[0] + neutral[::2], books[1] + ["neutral"] * 40
    model = SentimentClassifier(method).fit(texts, labels, X_target=fans[0] + neutral[1::2])
    predicted = model.predict(["awful and poor", "it came in a box on day 3", "great and superb"])
    assert predicted.tolist() == model.classes_.tolist() == ["negative", "neutral", "positive"]


def test_domains_keep_a_subject_from_becoming_a_polarity():
    cells = [("plot", 1, 90), ("plot", 0, 10), ("motor", 1, 10), ("motor", 0, 90)]
    rows = [
        (f"{topic} {'good' if label else 'bad'}", label, topic) for topic, label, n in cells for _ in range(n)
    ]
    rows += [(topic, label, topic) for topic, label, n in cells for _ in range(n)]
    texts, labels, domains = zip(*rows, strict=True)
    assert SentimentClassifier().fit(texts, labels).predict_proba(["motor"])[0, 1] < 0.3
    grouped = SentimentClassifier().fit(texts, labels, domains=domains)
    assert grouped.predict_proba(["motor"])[0, 1] == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize(
    ("language", "positive", "negative"),
    [
        ("en", "it is {} good", "it isn’t {} good"),
        ("fr", "il est {} bon", "il n'est pas {} bon"),
        ("ja", "{}とても良い", "{}全然良くない"),
        ("sw", "{} 😍", "{} 😡"),
    ],
)
def test_negation_emoji_and_other_scripts(language, positive, negative):
    texts = [pattern.format(number) for number in range(20) for pattern in (positive, negative)]
    model = SentimentClassifier(language=language).fit(texts, [1, 0] * 20)
    assert model.predict([positive.format(99), negative.format(99)]).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (("good", [1]), TypeError, "not a single string"),
        ((["good", None], [1, 0]), TypeError, r"X\[1\]"),
        ((["good", "bad"], [1]), ValueError, "2 texts but 1 labels"),
        ((["good", "bad"], [1, 1]), ValueError, "two classes"),
        ((["good", "bad"], [1, np.nan]), ValueError, r"labels\[1\]"),
        ((["good", "bad"], [1, "a"]), ValueError, "mix strings and numbers"),
        ((["good"] * 300, range(300)), ValueError, "the limit is 200"),
        ((["", " "], [1, 0]), ValueError, "no words"),
        ((["good", "bad"], [1, 0], "fine"), TypeError, "X_target"),
    ],
)
def test_bad_input_is_named(arguments, error, message):
    with pytest.raises(error, match=message):
        SentimentClassifier().fit(*arguments)


def test_misuse_is_named(books):
    with pytest.raises(NotFittedError):
        SentimentClassifier().adapt(books[0])
    with pytest.raises(ValueError, match="method must be"):
        SentimentClassifier("magic").fit(*books)
    with pytest.raises(ValueError, match="takes no prior"):
        SentimentClassifier("paper", prior=[0.5, 0.5]).fit(*books)
    with pytest.raises(ValueError, match="needs method='adaptive'"):
        SentimentClassifier("paper").fit(*books).adapt(books[0])


def test_grid_search(books):
    search = GridSearchCV(SentimentClassifier(), {"method": METHODS}, cv=2).fit(*books)
    assert search.cv_results_["mean_test_score"].min() > 0.95


def test_the_bundled_model_reads_short_texts(pretrained):
    praise = ["no complaints", "not bad at all", "Not bad at all.", "never disappoints", "Love it!", "😍😍"]
    blame = ["isn’t good", "isn't good", "is n't good", "isn 't good", "Terrible", "👎", "broke in a week"]
    assert pretrained.predict(praise + blame).tolist() == ["positive"] * 6 + ["negative"] * 7


def test_the_bundled_model_needs_no_slow_import():
    script = (
        "import sys, mcx; texts = [f'good {n}' for n in range(40)] + [f'bad {n}' for n in range(40)];"
        "mcx.SentimentClassifier.pretrained().adapt(texts).predict(texts);"
        "assert not {'sklearn', 'nltk', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-W", "ignore", "-c", script], check=True)
