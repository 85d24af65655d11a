"""Several columns and several files, from the command to its outputs."""

import csv
import json
import os
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from reference import shop

import mcx
from mcx.cli.main import main

pytestmark = pytest.mark.filterwarnings("default::mcx.DataWarning")
HOTEL = pd.DataFrame(
    {
        "positive": ["The view", "The staff were lovely.", "", "Nothing", "N/A"],
        "negative": ["Parking", "None", "the shower was cold", "Everything was dirty.", "-"],
    }
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def analyze(*arguments):
    main(["analyze", *arguments, "-o", "out.jsonl", "--summary", "out.json", "--report", "out.html"])
    lines = Path("out.jsonl").read_bytes().splitlines()
    return list(map(json.loads, lines)), json.loads(Path("out.json").read_bytes())


def refusal(capsys, *arguments):
    with pytest.raises(SystemExit):
        analyze(*arguments)
    return capsys.readouterr().err.splitlines()[-1]


def points(record):
    return [(each["column"], each["text"], each["kind"]) for each in record["statements"]]


def test_both_sides_are_read_and_each_statement_names_its_column(capsys):
    HOTEL.to_csv("in.csv", index=False)
    records, summary = analyze("in.csv")
    assert [record["text"] for record in records[:3]] == [
        "The view\nParking",
        "The staff were lovely.\nNone",
        "the shower was cold",
    ]
    assert list(map(points, records)) == [
        [("positive", "The view", "praise"), ("negative", "Parking", "complaint")],
        [("positive", "The staff were lovely.", "praise")],
        [("negative", "the shower was cold", "complaint")],
        [("negative", "Everything was dirty.", "complaint")],
        [],
    ]
    assert [record["sentiment"] for record in records[1:]] == ["positive", "negative", "negative", None]
    assert [(each["name"], each["holds"], each["reviews"]) for each in summary["columns"]] == [
        ("positive", "praise", 2),
        ("negative", "complaint", 3),
    ]
    assert "Taking 'negative' to hold complaints" in capsys.readouterr().err
    expected = mcx.analyze(mcx.join_columns(HOTEL))
    assert [record["probability"] for record in records] == [review.probability for review in expected]


def test_hints_can_be_declared_or_turned_off(capsys):
    Path("in.csv").write_text("id,cons,q\n1,Salary,Work life balance\n")
    assert points(analyze("in.csv", "--text-column", "cons", "--no-hints")[0][0]) == [
        (None, "Salary", "praise")
    ]
    assert points(analyze("in.csv", "--praise-column", "cons", "--complaint-column", "q")[0][0]) == [
        ("cons", "Salary", "praise"),
        ("q", "Work life balance", "complaint"),
    ]
    assert "two kinds" in refusal(capsys, "in.csv", "--praise-column", "q", "--complaint-column", "Q")


def test_the_report_can_be_read_by_column(capsys):
    texts = shop.reviews(400, 0)[0]
    frame = pd.DataFrame({"first <b>": texts[:200], "second": texts[200:], "nps": [0, 7, 9, 10] * 50})
    frame.to_csv("in.csv", index=False)
    options = ["in.csv", "--text-column", "first <b>", "--text-column", "second", "--rating-column", "nps"]
    records, summary = analyze(*options, "--no-opinions")
    for column in summary["columns"]:
        top = column["themes"][0]
        wanted = {"column": column["name"], "kind": top["kind"]}.items()
        assert top["reviews"] == sum(
            any(wanted <= each.items() and top["name"] in each["themes"] for each in record["statements"])
            for record in records
        )
    assert summary["ratings"]["net_promoter_score"] == 25
    assert "In second\n  200 answers" in capsys.readouterr().out
    assert "<h3><bdi>first &lt;b&gt;</bdi></h3>" in Path("out.html").read_text("utf-8")
    main(["analyze", *options, "--no-opinions", "-o", "out.xlsx"])
    sheets = pd.read_excel("out.xlsx", sheet_name=None, engine="openpyxl")
    assert list(sheets["Statements"]["column"]) == [name for record in records for name, *_ in points(record)]
    assert sheets["Themes"]["in second"].sum() == sum(
        each["reviews"] for each in summary["columns"][1]["themes"]
    )


def test_several_files_are_one_input_and_may_be_groups(capsys):
    Path("a.csv").write_text("review,Stars\nThe lid broke.,1\nLovely kettle.,5\n")
    Path("b.jsonl").write_text('{"content": "The cord is too short.", "stars": "?"}\n')
    Path("c.txt").write_text("It boils fast.\n")
    records, summary = analyze("a.csv", "b.jsonl", "c.txt", "--group-by-file", "--rating-column", "stars")
    assert [list(record.values())[:3] for record in records] == [
        [0, "a.csv", "The lid broke."],
        [1, "a.csv", "Lovely kettle."],
        [2, "b.jsonl", "The cord is too short."],
        [3, "c.txt", "It boils fast."],
    ]
    assert [(group["name"], group["reviews"]) for group in summary["groups"]] == [
        ("a.csv", 2),
        ("b.jsonl", 1),
        ("c.txt", 1),
    ]
    assert "no column 'stars' in 'c.txt'" in summary["warnings"][0]
    assert "first at row 1 of b.jsonl" in summary["warnings"][1]
    main(["analyze", "a.csv", "b.jsonl", "-o", "out.xlsx"])
    rows = list(openpyxl.load_workbook("out.xlsx")["Statements"].values)
    assert [row[:2] for row in rows] == [("row", "file"), (2, "a.csv"), (3, "a.csv"), (1, "b.jsonl")]
    assert "given twice" in refusal(capsys, "a.csv", "./a.csv")
    assert "b.jsonl has no column 'review'" in refusal(capsys, "a.csv", "b.jsonl", "--text-column", "review")


def test_files_on_different_scales_are_not_mixed(capsys):
    for name, top in (("a.csv", 5), ("b.csv", 10)):
        pd.DataFrame({"review": "A good kettle.", "score": [*range(1, top + 1)] * 4}).to_csv(
            name, index=False
        )
    assert "a.csv seem to be on a shorter scale" in refusal(
        capsys, "a.csv", "b.csv", "--rating-column", "score"
    )
    assert (
        analyze("a.csv", "b.csv", "--rating-column", "score", "--rating-scale", "1-10")[1]["ratings"]["scale"]
        == 10
    )


def test_ratings_off_the_scale_and_merged_groups_are_counted_in_the_report():
    groups = ["aB3x", "Ab3X", "Kettle", "Kettle", "kettle"] * 20
    pd.DataFrame({"review": "A good kettle.", "g": groups, "r": [4] * 97 + [6, 8, 8]}).to_csv("in.csv")
    summary = analyze("in.csv", "--rating-column", "r", "--group-by", "g", "--no-adapt")[1]
    assert [group["name"] for group in summary["groups"]] == ["Kettle", "aB3x", "Ab3X"]
    page = Path("out.html").read_text("utf-8").replace("&#39;", "'")
    assert "3 ratings in 'r' are above 5" in page
    assert "'kettle' with 'Kettle'" in page


def test_kept_columns_keep_apart_and_stay_valid_json():
    pq.write_table(
        pa.table({"text": ["Nice lid."], "input_text": ["b"], "n": [{"x": [float("nan")]}]}), "in.parquet"
    )
    (record,), _ = analyze("in.parquet", "--keep", "text", "--keep", "input_text", "--keep", "n")
    assert list(record.items())[1:4] == [
        ("input_input_text", "Nice lid."),
        ("input_text", "b"),
        ("n", {"x": [None]}),
    ]


def test_users_text_stays_text(capfdbinary):
    Path("in.txt").write_text("Nice lid;=1+1;ok\nA \x9b31m lid\n", "utf-8")
    name = "out\x1b[31m.csv" if os.name == "posix" else "out.csv"
    main(["analyze", "in.txt", "-o", name])
    assert ',"Nice lid;=1+1;ok",' in Path(name).read_text("utf-8")
    with open(name, encoding="utf-8-sig", newline="") as file:
        assert next(csv.DictReader(file))["text"] == "Nice lid;=1+1;ok"
    main(["analyze", "in.txt", "-o", "-"])
    shown = b"".join(capfdbinary.readouterr())
    assert rb"A \u009b31m" in shown
    assert not set(shown.decode()) & {"\x1b", "\x9b"}


def test_training_reads_several_columns():
    pd.DataFrame(
        {"title": ["good", "bad"] * 5, "body": "a kettle", "said": ["Agree", "Disagree"] * 5}
    ).to_csv("in.csv")
    options = "--text-column title --text-column body --label-column said --rating-scale 1-5"
    main(f"train sentiment in.csv -o m.mcx {options}".split())
    assert mcx.load("m.mcx").predict(["good", "bad"]).tolist() == ["positive", "negative"]
