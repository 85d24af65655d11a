import json

import pytest

import mcx
from mcx import Opinion
from mcx.datasets import read_opinions

TEXT = "The battery life is too short"
PAIR = Opinion((4, 16), (20, 29), "negative")
LONE = PAIR._replace(expression=None)
JSONL = {
    "text": TEXT,
    "opinions": [
        {
            "target": {"start": 4, "end": 16, "text": "battery life"},
            "expression": {"start": 20, "end": 29},
            "polarity": "negative",
        }
    ],
}
SEMEVAL_2022 = {
    "Target": [["battery life"], ["4:16"]],
    "Polar_expression": [["too short"], ["20:29"]],
    "Polarity": "Negative",
}
XML = f"""<sentences><sentence><text>{TEXT}</text><aspectTerms>
<aspectTerm term="battery life" from="4" to="16" polarity="negative"/></aspectTerms></sentence></sentences>"""
TYPED = {
    "text": TEXT,
    "opinions": [{"target": "battery life", "expression": {"text": "too short"}, "polarity": "NEG"}],
}


def read(tmp_path, name, content, **saving):
    (tmp_path / name).write_text(content, **{"encoding": "utf-8"} | saving)
    return read_opinions(tmp_path / name)


@pytest.mark.parametrize("saving", [{}, {"encoding": "utf-8-sig", "newline": "\r\n"}])
@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.jsonl", json.dumps(JSONL) + "\n\n", PAIR),
        ("a.JSONL", json.dumps(TYPED), PAIR),
        ("a.xml", XML, LONE),
        ("a.xml", XML.replace("negative", "conflict"), LONE._replace(polarity=None)),
        ("a.json", json.dumps([{"text": TEXT, "opinions": [SEMEVAL_2022]}]), PAIR),
        ("a.txt", f"{TEXT}####[([1, 2], [4, 5], 'NEG')]####Phones\n", PAIR),
        ("a.txt", f"{TEXT}####[([0, 1, 2], [5], 'NEG')]\n", Opinion((0, 16), (24, 29), "negative")),
        ("a.txt", f"{TEXT}####[([-1], [4, 5], 'NEG')]\n", PAIR._replace(target=None)),
        ("a.txt", "# id 1\nThe O\nbattery B-NEG\nlife I-NEG\nis O\ntoo B-EXP\nshort I-EXP\n", PAIR),
        (
            "a.tsv",
            "The\tDT\tO\nbattery\tNN\tB\nlife\tNN\tI\nis\tV\tO\ntoo\tR\tO\nshort\tJ\tO",
            Opinion((4, 16), None),
        ),
    ],
)
def test_every_format(tmp_path, name, content, expected, saving):
    assert read(tmp_path, name, content, **saving) == ([TEXT], [[expected]])


@pytest.mark.parametrize(
    ("name", "content", "place"),
    [
        ("a.jsonl", "\n" + json.dumps(JSONL).replace('"start": 4', '"start": 5'), "line 2"),
        ("a.jsonl", json.dumps(TYPED).replace('"target": "battery life"', '"target": "lid"'), "line 1"),
        ("a.xml", XML.replace('to="16"', 'to="99"'), "sentence 1"),
        ("a.txt", f"{TEXT}####[([1, 9], [4, 5], 'NEG')]", "line 1"),
    ],
)
def test_wrong_spans_are_reported_with_their_place(tmp_path, name, content, place):
    with pytest.warns(mcx.DataWarning, match=rf"{name}: 1 opinions left out.*\({place}\)"):
        assert read(tmp_path, name, content) == ([TEXT], [[]])


def test_a_discontinuous_span_is_reported(tmp_path):
    opinion = SEMEVAL_2022 | {"Polar_expression": [["The", "too short"], ["0:3", "20:29"]]}
    with pytest.warns(mcx.DataWarning, match=r"1 discontinuous spans.*record 1"):
        assert read(tmp_path, "a.json", json.dumps([{"text": TEXT, "opinions": [opinion]}])).opinions == [
            [PAIR]
        ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"text": "a"}', "line 1: cannot read this as jsonl: it lacks 'opinions'"),
        ("a.jsonl", "[" * 100_000, "line 1: cannot read this as jsonl"),
        ("a.jsonl", json.dumps(JSONL).replace("negative", "meh"), "the polarity 'meh'"),
        ("a.json", "{}\n{}", "needs the format jsonl"),
        ("a.txt", "a####[__import__('os')]", "line 1: cannot read this as triplets"),
        ("a.txt", "The O\nbattery\n", "line 2: expected a word and then a label"),
        ("a.txt", "", "holds no text"),
        ("a.xml", "<sentences>", "not well-formed XML"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY b "c"><!ENTITY d "&b;&b;">]><a>&d;</a>', "declares XML entities"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY b SYSTEM "other.txt">]><a>&b;</a>', "declares XML entities"),
    ],
)
def test_unreadable_files_are_named(tmp_path, name, content, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, name, content)


def test_another_encoding_is_named(tmp_path):
    with pytest.raises(ValueError, match="line 2: this is not UTF-8"):
        read(tmp_path, "a.txt", "a O\ncafé O\n", encoding="cp1252")


@pytest.mark.filterwarnings("ignore::mcx.DataWarning")
@pytest.mark.parametrize(
    ("name", "count"), [("dmaste/home/train.txt", 1050), ("mams/val.xml", 500), ("opener_en/dev.json", 249)]
)
def test_public_corpora(data, name, count):
    texts, opinions = read_opinions(data / name)
    assert len(texts) == len(opinions) == count


def test_a_quote_may_have_another_kind_of_space(tmp_path):
    assert read(tmp_path, "a.xml", XML.replace("The battery life", "The battery\xa0life")).opinions == [
        [LONE]
    ]
