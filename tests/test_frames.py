"""Columns of polars and pyarrow work wherever those of pandas do."""

import pickle

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import mcx

TEXTS = ["The lid is great.", "The cord is awful.", "A great cord.", "An awful lid."]
LABELS = ["good", "bad", "good", "bad"]
ROWS, TAGS = [[["a"], ["b"]], [["b"]]], [["A", "B"], ["B"]]
USES = {
    "analyze": lambda c: list(mcx.analyze(c([*TEXTS, None]))),
    "iter_analyze": lambda c: list(mcx.iter_analyze(c([*TEXTS, None]))),
    "analyzer": lambda c: list(
        mcx.Analyzer(c(["lid"])).fit(c(TEXTS)).update(c(TEXTS[:2]), c(["other", None])).analyze(c(TEXTS))
    ),
    "report": lambda c: (
        mcx.analyze(TEXTS).report(ratings=c([5, 1, 4, 2]), groups=c(LABELS)).to_dict()["groups"]
    ),
    "sentiment": lambda c: (
        mcx.SentimentClassifier().fit(c(TEXTS), c(LABELS), domains=c([1, 1, 2, 2])).score(c(TEXTS), c(LABELS))
    ),
    "in_domain": lambda c: mcx.evaluation.sentiment_in_domain(
        mcx.SentimentClassifier(), {"a": (c(TEXTS * 9), c(LABELS * 9))}
    ),
    "vectorizer": lambda c: mcx.Vectorizer(stop_words=c(["the"])).fit_transform(c(TEXTS)).toarray().tolist(),
    "themes": lambda c: mcx.ThemeModel(2).fit(c(TEXTS)).predict(c(TEXTS)),
    "targets": lambda c: mcx.TargetExtractor.pretrained().predict(c(TEXTS), c([[[11, 16]], [], [], []])),
    "parser": lambda c: list(mcx.Parser.pretrained().parse(c(TEXTS))),
    "crf": lambda c: mcx.CRF().fit(c(ROWS), c(TAGS)).score(c(ROWS), c(TAGS)),
    "chain": lambda c: (
        mcx.MarkovChainClassifier().fit([[1, 0], [0, 1]], c(LABELS[:2])).predict([[1, 0]]).tolist()
    ),
}
COLUMNS = [
    pl.Series,
    pa.array,
    lambda values: pa.chunked_array([values[:1], values[1:]], pa.array(values).type),
]


@pytest.mark.filterwarnings("ignore::mcx.AdaptationWarning")
@pytest.mark.parametrize("use", USES)
def test_columns(use):
    expected = USES[use](pd.Series)
    assert [USES[use](column) for column in COLUMNS] == [expected] * len(COLUMNS)


@pytest.mark.parametrize("table", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_tables(table):
    given = table({"title": ["Flimsy", None, None], "cons": ["no lid", "Parking", " "]})
    with pytest.raises(TypeError, match="join_columns"):
        mcx.analyze(given)
    texts = pickle.loads(pickle.dumps(mcx.join_columns(given)))
    assert list(texts) == ["Flimsy\nno lid", "Parking", None]
    result = mcx.analyze(texts)
    assert list(result.to_dataframe(statements=True)["column"]) == ["title", "cons", "cons"]
    assert list(mcx.iter_analyze(texts)) == list(result)
    assert result[1].statements[0].kind == "complaint"
    assert mcx.analyze(mcx.join_columns(given, {"cons": None}))[1].statements[0].kind != "complaint"
    if table is not dict:
        frame = table({"theme": ["Pay"], "words": ["salary"]})
        assert mcx.ThemeModel(0, frame).fit(TEXTS).predict(["low salary"]) == ["Pay"]


@pytest.mark.parametrize(
    ("table", "holds", "message"),
    [
        (["a"], None, "a data frame or a dict"),
        ({"a": [1]}, None, "row 0 of 'a' is 1"),
        ({"a": ["x"], "b": []}, None, "of one length"),
        ({"a": ["x"]}, {"b": "praise"}, "holds names 'b'"),
        ({"a": ["x"]}, {"a": "cons"}, "use one of"),
    ],
)
def test_what_cannot_be_joined(table, holds, message):
    with pytest.raises((TypeError, ValueError), match=message):
        mcx.join_columns(table, holds)
