import csv
import itertools
import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from reference.treebank import reviews

import mcx
from mcx.analysis import batches
from mcx.sentiment.languages import find_language
from mcx.text.language import check_language

with open(Path(__file__).parents[1] / "reference/made-up-reviews.csv", encoding="utf-8", newline="") as file:
    EXAMPLES = [row["review"] for row in csv.DictReader(file)]
TEXTS = [f"{first} {second}" for first, second in itertools.product(EXAMPLES[:24], EXAMPLES[30:])]


@pytest.fixture(scope="module")
def result():
    return mcx.analyze(TEXTS)


def words(review, part):
    spans = (getattr(opinion, part) for opinion in review.opinions)
    return [review.text[span.start : span.end] for span in spans if span]


def test_the_examples_make_sense():
    aspects = mcx.analyze(EXAMPLES).aspects()
    assert {"sound", "suction"} <= {aspect.name for aspect in aspects.likes()}
    assert {"lid", "app"} <= {aspect.name for aspect in aspects.dislikes()}


def test_without_adaptation_it_equals_the_two_models():
    texts = [text for text in EXAMPLES if text]
    result = mcx.analyze(texts, adapt=False)
    assert [review.sentiment for review in result] == list(
        mcx.SentimentClassifier.pretrained().predict(texts)
    )
    assert [review.opinions for review in result] == mcx.TargetExtractor.pretrained().predict(texts)


def test_it_adapts_by_default(result):
    expected = mcx.SentimentClassifier.pretrained().adapt(TEXTS).predict_proba(TEXTS).max(axis=1)
    assert [review.probability for review in result] == pytest.approx(expected)
    assert result != mcx.analyze(TEXTS, adapt=False)


@pytest.mark.parametrize(("rows", "n_jobs"), [(37, 1), (100, 3)])
def test_batches_and_threads_change_nothing(result, monkeypatch, rows, n_jobs):
    monkeypatch.setattr(batches, "BATCH_ROWS", rows)
    other = mcx.analyze(iter(TEXTS), n_jobs=n_jobs)
    assert other == result
    assert other.aspects() == result.aspects()


def test_the_iterator_gives_the_same_results(result):
    stream = mcx.iter_analyze(text for text in TEXTS)
    assert list(stream) == list(result)
    assert stream.aspects() == result.aspects()


def test_the_iterator_reads_only_a_little_ahead():
    numbers = itertools.count()
    stream = mcx.iter_analyze((f"Good lid {number}" for number in numbers), n_jobs=2, adapt=False)
    assert next(stream).text == "Good lid 0"
    assert next(numbers) <= 6 * batches.BATCH_ROWS


def test_it_is_a_sequence(result):
    assert len(result) == len(TEXTS)
    assert [review.row for review in result[-2:]] == [len(TEXTS) - 2, result[-1].row]
    with pytest.raises(IndexError):
        result[len(TEXTS)]
    assert list(mcx.analyze([])) == mcx.analyze([]).aspects() == []


def test_missing_texts_keep_their_rows():
    series = pd.Series(
        [None, "The lid is great.", np.nan, " ", pd.NA, "null value errors"],
        index=list("abcdef"),
        dtype=object,
    )
    frame = mcx.analyze(series).to_dataframe()
    assert list(frame.index[frame["sentiment"].notna()]) == ["b", "f"]
    assert list(frame.index[frame["probability"].notna()]) == ["b", "f"]


def test_frames(result):
    opinions = result.to_dataframe(opinions=True)
    assert len(opinions) == sum(len(review.opinions) for review in result)
    assert list(opinions[opinions["row"] == 0]["expression"]) == words(result[0], "expression")
    statements, first = result.to_dataframe(statements=True), result[0].statements[0]
    assert len(statements) == sum(len(review.statements) for review in result)
    assert statements.iloc[0].tolist() == [0, TEXTS[0][slice(*first.span)], *first.span, *first[1:]]
    assert list(result.aspects().to_dataframe()["name"]) == [aspect.name for aspect in result.aspects()]


def test_a_notebook_shows_highlighted_plain_text():
    result = mcx.analyze(["The battery is great. <script>alert(1)</script>"])
    for shown in (result._repr_html_(), result[0]._repr_html_()):
        assert "<b>battery</b>" in shown
        assert ">great</mark>" in shown
        assert ">praise</mark> The battery is great." in shown
        assert "<script" not in shown
    assert ">battery<" in result.aspects()._repr_html_()


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ("one text", "single string"),
        (["fine", 7], r"texts\[1\] is 7"),
        (pd.DataFrame({"a": ["b"]}), "one column"),
    ],
)
def test_things_that_are_not_texts(texts, message):
    with pytest.raises(TypeError, match=message):
        mcx.analyze(texts)


def test_an_overlong_text_is_refused_with_its_row(monkeypatch):
    monkeypatch.setattr(batches, "MAX_TEXT_LENGTH", 10)
    with pytest.raises(ValueError, match="row 1 has 11 characters; the limit is 10"):
        mcx.analyze(["fine", "a" * 11])


@pytest.mark.parametrize(
    "prefix",
    ["  ** ", "Café 😍\r\n", "\0\x07\ud83d ", "fish &amp; chips<br />", "😍" * 100_000 + " "],
    ids=range(5),
)
def test_spans_point_into_the_callers_text(prefix):
    (review,) = mcx.analyze([prefix + "Well. The battery is great."])
    assert "battery" in words(review, "target")
    assert "great" in words(review, "expression")


def test_one_span_for_each_mention():
    (review,) = mcx.analyze(["fan is quiet, fan is ugly"])
    assert {opinion.target for opinion in review.opinions} == {(0, 3), (14, 17)}


def test_a_megabyte_with_no_full_stop_is_read_to_its_end():
    text = "the sound is great and the battery is terrible and " * 20_000
    (review,) = mcx.analyze([text])
    assert review.opinions[-1].expression.end > len(text) - 100


def test_spellings_of_a_negation():
    result = mcx.analyze([f"The lid {verb} good" for verb in ("isn’t", "isn't", "is n't", "isn 't")])
    assert {(review.sentiment, review.probability) for review in result} == {
        ("negative", result[0].probability)
    }


def test_double_negatives_are_not_negative():
    for review in mcx.analyze(["no complaints", "not bad at all"]):
        assert review.sentiment == "positive"
        assert all(opinion.polarity != "negative" for opinion in review.opinions)


def test_users_own_models(tmp_path):
    model = mcx.SentimentClassifier().fit(["the lid is great", "the lid is awful"] * 10, [1, 0] * 10)
    model.save(tmp_path / "own.mcx")
    for given in (model, tmp_path / "own.mcx"):
        assert [review.sentiment for review in mcx.analyze(["awful", "great"], sentiment_model=given)] == [
            0,
            1,
        ]
    with pytest.raises(TypeError, match="target_model must be a TargetExtractor"):
        mcx.analyze(["great"], target_model=model)


@pytest.mark.parametrize(
    "text",
    ["Der Deckel ist leider schon nach zwei Wochen kaputt gegangen.", "这个水壶的盖子质量很差，不推荐购买。"],
)
def test_another_language_gets_a_warning(text):
    with pytest.warns(mcx.AdaptationWarning, match="100% of the texts do not look like English"):
        mcx.analyze([text])
    with pytest.warns(mcx.AdaptationWarning, match="look like English, but the model's language is 'de'"):
        check_language(EXAMPLES, "de")


def test_the_language_check_on_real_reviews(data):
    for folder, english in (("opener_en", True), ("opener_es", False)):
        texts = [item["text"] for item in json.loads((data / folder / "dev.json").read_bytes())]
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            check_language(texts)
        assert bool(caught) != english


def test_three_classes():
    texts = ["The lid is great.", "It came on a Thursday.", "They never refunded me.", "n/a"]
    assert [review.sentiment for review in mcx.analyze(texts, neutral=True)] == [
        "positive",
        "neutral",
        "negative",
        None,
    ]
    two = mcx.SentimentClassifier().fit(["good", "bad"], ["positive", "negative"])
    with pytest.raises(ValueError, match="a neutral class was asked for"):
        mcx.analyze(texts, neutral=True, sentiment_model=two)


def test_without_opinions_the_rest_is_the_same_and_no_parser_runs(result, monkeypatch):
    monkeypatch.delattr(mcx.Parser, "_annotate")
    monkeypatch.delattr(mcx.TargetExtractor, "pretrained")
    assert list(mcx.analyze(TEXTS, opinions=False)) == [review._replace(opinions=[]) for review in result]


def test_a_model_of_another_language_brings_no_statements():
    german = mcx.SentimentClassifier(language="de").fit(["gut", "schlecht"], ["+", "-"])
    (review,) = mcx.analyze(["schlecht"], sentiment_model=german)
    assert (review.sentiment, review.statements) == ("-", [])


@pytest.mark.parametrize("language", ["en-US", "eng", "EN_gb"])
def test_other_names_of_english(language):
    model = mcx.SentimentClassifier(language=language).fit(
        ["good", "not good"] * 5, ["positive", "negative"] * 5
    )
    assert find_language(language) == find_language("en")
    assert mcx.analyze(["It is not good, and I would not have it."], sentiment_model=model)[0].statements


def test_a_group_may_be_called_other():
    aspects = mcx.analyze(["The lid is awful.", "The cord is great."]).aspects(
        {"Other": ["lid"], "All": ["cord"]}
    )
    assert {aspect.name for aspect in aspects} == {"Other", "All"}


def test_an_extractor_that_holds_the_published_sentiment_method():
    texts, opinions = reviews(120)[:2]
    sentiment = mcx.SentimentClassifier("paper").fit(
        ["a great lid", "an awful lid"], ["negative", "positive"]
    )
    extractor = mcx.TargetExtractor(sentiment=sentiment).fit(texts, opinions)
    assert any(review.opinions for review in mcx.analyze(texts, target_model=extractor))
