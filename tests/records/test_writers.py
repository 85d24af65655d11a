import csv
import gzip
import json
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from reference.marked import marked

from mcx.records.writers import open_writer

REVIEWS = ['The [café "lid"] is {-flimsy}\r\n😍\u2028\0\\', None, "", "=1+1 {+great}", "\ud83d [fan] {=okay}"]
CELLS = [("a", 1), ("@b", None), ("-1", 3), ("", 4), (" +SUM(A1)", 5)]


def write(path, types=None):
    with open_writer(path, ["id", "sentiment"], ["negative", "positive"], types or {}) as writer:
        writer.write(*marked(REVIEWS[:2], 0, CELLS[:2]))
        writer.write(*marked(REVIEWS[2:3], 2, CELLS[2:3]))
        writer.write(*marked(REVIEWS[3:], 3, CELLS[3:]))
    return path


@pytest.fixture
def records(tmp_path):
    return [json.loads(line) for line in write(tmp_path / "out.jsonl").read_text("utf-8").splitlines()]


def test_json_lines(records):
    assert [record["text"] for record in records] == marked(REVIEWS)[0].texts
    assert records[0]["opinions"] == [
        {
            "target": {"start": 4, "end": 14, "text": 'café "lid"'},
            "expression": {"start": 18, "end": 24, "text": "flimsy"},
            "polarity": "negative",
            "confidence": 0.75,
        }
    ]
    assert records[3]["statements"] == [
        {
            "start": 0,
            "end": 10,
            "text": "=1+1 great",
            "kind": "praise",
            "confidence": 0.5,
            "general": False,
            "themes": [],
            "column": None,
        }
    ]
    assert records[0]["statements"][0]["themes"] == ["=faults"]
    blank = {"text": None, "sentiment": None, "probability": None, "opinions": [], "statements": []}
    assert records[1] == {"row": 1, "id": "@b", "input_sentiment": None, **blank}
    assert records[3]["opinions"][0]["target"] is None
    assert (records[3]["row"], records[3]["sentiment"], records[3]["probability"]) == (3, "positive", 0.9)


def test_parquet_holds_the_same_records(tmp_path, records):
    records[4]["text"] = records[4]["statements"][0]["text"] = "? fan okay"
    types = {"id": pa.dictionary(pa.int8(), pa.string()), "sentiment": pa.int8()}
    assert pq.read_table(write(tmp_path / "out.parquet", types)).to_pylist() == records


def test_no_cell_of_a_spreadsheet_is_a_formula(tmp_path, records):
    with open(write(tmp_path / "out.csv"), encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["id"] for row in rows] == ["a", "'@b", "-1", "", "' +SUM(A1)"]
    assert [row["text"] for row in rows[:4]] == [records[0]["text"], "", "", "'=1+1 great"]
    assert [json.loads(row["opinions"]) for row in rows] == [record["opinions"] for record in records]
    assert [json.loads(row["statements"]) for row in rows[:4]] == [
        record["statements"] for record in records[:4]
    ]
    assert (rows[0]["complaint_statements"], rows[3]["praise_statements"]) == (
        records[0]["text"],
        "'=1+1 great",
    )
    assert [row["review_themes"] for row in rows] == ["'=faults", "", "", "", ""]
    assert (rows[0]["criticised"], rows[0]["praised"], rows[3]["praised"]) == (
        'café "lid": flimsy',
        "",
        "great",
    )


def test_gzip(tmp_path):
    assert (
        gzip.decompress(write(tmp_path / "a.csv.gz").read_bytes()) == write(tmp_path / "a.csv").read_bytes()
    )


def test_kept_values_that_json_lacks(tmp_path):
    with open_writer(tmp_path / "out.jsonl", ["when", "price"], [], {}) as writer:
        writer.write(*marked(["fine"], cells=[(date(2025, 1, 2), float("nan"))]))
    record = json.loads((tmp_path / "out.jsonl").read_text())
    assert (record["when"], record["price"]) == ("2025-01-02", None)
