import csv
import gzip
import io
import json
import logging
import zipfile

import openpyxl
import pandas as pd
import pytest

from mcx import DataWarning
from mcx.tables import json_files, source
from mcx.tables.cells import as_text
from mcx.tables.reader import open_table

TEXTS = [
    "Great kettle, boils fast; no complaints",
    'He said "meh" to the café toaster',
    "  ** nice soup",
    "null",
    "",
    "NA",
    "First line\nand a second, longer one",
    "None",
]
FRAME = pd.DataFrame({"id": range(len(TEXTS)), "review": TEXTS, "rating": 4.5})
CLEAN = FRAME.to_csv(index=False, lineterminator="\n")


@pytest.fixture
def read(tmp_path):
    def texts(content, name="in.csv", column=None, **reading):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        with open_table(path, [column], **reading) as table:
            return [as_text(cell) or "" for (cell,) in table.rows([table.text_column(column)])]

    return texts


def workbook(*sheets, **options):
    buffer = io.BytesIO()
    with pd.ExcelWriter(buffer) as writer:
        for number, sheet in enumerate(sheets):
            sheet.to_excel(writer, sheet_name=f"S{number}", index=False, **options)
    return buffer.getvalue()


SAVED = {
    "clean.csv": CLEAN,
    "mark.csv": "\ufeff" + CLEAN,
    "crlf.csv": FRAME.to_csv(index=False, lineterminator="\r\n"),
    "cr.csv": FRAME.to_csv(index=False, lineterminator="\r", quoting=csv.QUOTE_ALL),
    "semicolons.csv": FRAME.to_csv(index=False, sep=";", decimal=","),
    "pipes.csv": FRAME.to_csv(index=False, sep="|"),
    "tabs.csv": FRAME.to_csv(index=False, sep="\t"),
    "tabs.txt": FRAME.to_csv(index=False, sep="\t"),
    "commas.tsv": CLEAN,
    "no-suffix": CLEAN,
    "index.CSV": FRAME.to_csv(),
    "title.csv": "Reviews\n\n" + CLEAN,
    "details.csv": "Exported,2025-01-01,\nShop,North,\n,,\n" + CLEAN,
    "groups.csv": "Who,What,How\n" + CLEAN,
    "product.csv": "Product,Kettle\nExported by,North shop\n\n" + CLEAN,
    "joined.csv": FRAME[:3].to_csv(index=False) + "\ufeff" + FRAME[3:].to_csv(index=False),
    "hint.csv": "sep=,\n" + CLEAN,
    "empty-rows.csv": CLEAN.replace("\n3,", "\n\n,,\n  \n3,") + ",,\n\n",
    "capitals.csv": CLEAN.replace("id,review,rating", "ID, Review Text ,RATING"),
    "other-names.csv": CLEAN.replace("id,review,rating", "nr,Bewertung,Sterne"),
    "question.csv": CLEAN.replace("id,review,rating", "nr,Tell us what you think of it,age"),
    "no-header.csv": FRAME.to_csv(index=False, header=False),
    "one-column.csv": FRAME[["review"]].to_csv(index=False),
    "one-column-title.csv": "My export\n" + FRAME[["review"]].to_csv(index=False),
    "packed.csv.gz": gzip.compress(CLEAN.encode(), mtime=0),
    "lines.jsonl": FRAME.to_json(orient="records", lines=True),
    "lines.json": FRAME.to_json(orient="records", lines=True),
    "lines": FRAME.to_json(orient="records", lines=True),
    "array.jsonl": FRAME.to_json(orient="records", indent=1),
    "strings.json": json.dumps(TEXTS),
    "lists.json": json.dumps(FRAME.to_dict("list")),
    "nested.json": json.dumps({"count": 8, "items": [{"review": {"text": text}} for text in TEXTS]}),
    **{f"{layout}.json": FRAME.to_json(orient=layout) for layout in ("records", "columns", "index", "split")},
    "table.parquet": FRAME.to_parquet(),
    "book.xlsx": workbook(FRAME),
    "offset.xlsx": workbook(pd.DataFrame({"Cover": ["Hello"]}), FRAME, startrow=3, startcol=2),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_same_texts(read, name):
    assert read(SAVED[name], name) == TEXTS


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named_as_the_cause(read, encoding):
    with pytest.raises(ValueError, match=f"line {3 if encoding == 'cp1252' else 1}: not utf-8.*--encoding"):
        read(CLEAN.encode(encoding))
    assert read(CLEAN.encode(encoding), encoding=encoding) == TEXTS


def test_a_large_cell_and_a_nul(read):
    texts = ["good, " * 40_000, "a\0b"]
    assert read(f'text,id\n"{texts[0]}",1\n{texts[1]},2\n') == texts


def test_spaces_after_separators(read):
    assert read('id, review\n1, "Good, and fast"\n2, Bad lid\n') == ["Good, and fast", "Bad lid"]


@pytest.mark.parametrize("name", ["in.txt", "in.csv"])
def test_the_commas_of_sentences_separate_nothing(read, name):
    lines = ["Great phone, love it", '"Fine" I suppose, at best', "", "Bad phone, hate it"]
    assert read("\r\n".join(lines) + "\r\n\r\n", name) == lines


def test_a_first_row_of_data_is_not_taken_for_a_header(read):
    assert read("Great phone,yes\nBad lid,no\nGood size,yes\n") == ["Great phone", "Bad lid", "Good size"]
    assert read("Great,yes\nBad,no\n", column="1", header=False) == ["Great", "Bad"]


@pytest.mark.parametrize("later", ["fine", 'a "good" one', 'it measures 12"', '"also open'])
def test_a_stray_quote_never_merges_rows_of_a_tsv(read, later):
    texts = ["plain words here", '"never closed', "in the middle", later, "the last one"]
    assert read("text\tlabel\n" + "".join(f"{text}\t1\n" for text in texts), "in.tsv") == texts


def test_real_exports(data):
    for name, count in (("imdb_labelled.txt", 1000), ("amazon_alexa.tsv", 3150)):
        with open_table(data / "exports" / name) as table:
            texts = [text for (text,) in table.rows([table.text_column()])]
        assert len(texts) == count
        assert texts[0].startswith(("A very, very", "Love my Echo"))


def test_short_rows_are_kept_and_reported(read):
    with pytest.warns(DataWarning, match="fewer than 2 fields, the first on line 3"):
        assert read("id,text\n1,good lid\n2\n3,bad lid\n") == ["good lid", "", "bad lid"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "\n \n", "is empty"),
        ("a.csv", "id,text\n", "no rows of data"),
        ("a.csv", 'id,text\n1,fine\n2,"open\n3,fine\n', "line 3: a field opens a double quote"),
        ("a.csv", "id,text\n1,fine\n2,good, fast\n3,fine\n", "line 3: 3 fields where the table has 2"),
        ("a.csv", "id,text\n1,fine\n".encode("utf-16-le"), "--encoding"),
        ("a.csv", "pros,cons\ngood strong lid,bad weak cord\n", "--text-column one of 'pros', 'cons'"),
        ("a.csv", "id,age\n1,2\n", "cannot tell which column"),
        ("a.jsonl", '{"text": "a"}\n{"text": \n', "line 2: not valid JSON"),
        ("a.jsonl", '{"text": "a"}\n7\n', "line 2: expected an object or a string"),
        ("a.json", "[" * 100_000, "nested more than"),
        ("a.json", "[" + '{"a":' * 41 + "1" + "}" * 41 + "]", "nested more than"),
        ("a.json", "7", "no list of records"),
        ("a.csv.gz", SAVED["packed.csv.gz"][:-9], "incomplete gzip"),
        ("a.parquet", SAVED["table.parquet"][:-9], "damaged or not a Parquet"),
        ("a.xlsx", SAVED["book.xlsx"][:-99], "not an Excel workbook"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_a_bad_file_gets_its_cause(read, name, content, message):
    with pytest.raises(ValueError, match=message):
        read(content, name)


def test_a_misleading_name_loses_to_free_text(read, caplog):
    rows = [
        f"{n % 2},Steel Kettle With Blue Light 2 Litres,my {word} is fine"
        for n, word in enumerate("abcdefgh" * 20)
    ]
    rows = [row.replace("my ", f"my {'x' * n}x") for n, row in enumerate(rows)]
    with caplog.at_level(logging.INFO):
        assert read("feedback,item,remarks\n" + "\n".join(rows))[0] == "my xa is fine"
    assert "'remarks'" in caplog.text


def test_a_column_or_sheet_that_is_not_there(read):
    with pytest.raises(ValueError, match="no column 'body'; its columns are 'id', 'review', 'rating'"):
        read(CLEAN, column="body")
    with pytest.raises(ValueError, match="no sheet 'Other'; its sheets are 'S0'"):
        read(SAVED["book.xlsx"], "a.xlsx", sheet="Other")


def test_limits(read, monkeypatch):
    monkeypatch.setattr(source, "FREE_UNPACKED_BYTES", 100_000)
    monkeypatch.setattr(source, "MAX_LINE_CHARACTERS", 1000)
    monkeypatch.setattr(json_files, "MAX_JSON_BYTES", 1000)
    book = io.BytesIO(SAVED["book.xlsx"])
    with zipfile.ZipFile(book, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", bytes(5_000_000))
    parquet = pd.DataFrame({"text": ["a" * 5_000_000]}).to_parquet(compression="gzip")
    for name, content in (
        ("a.gz", gzip.compress(bytes(5_000_000))),
        ("a.xlsx", book.getvalue()),
        ("a", parquet),
    ):
        with pytest.raises(ValueError, match="unpacks to more than"):
            read(content, name)
    with pytest.raises(ValueError, match="line 2: over the limit of 1,000 characters"):
        read("text\n" + "a" * 2000)
    with pytest.raises(ValueError, match="use JSON Lines"):
        read(json.dumps(["a"] * 1000, indent=1), "a.json")


def test_a_stray_cell_in_the_far_corner_is_named_and_fills_no_memory(read):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "review", "x"
    book.save(content := io.BytesIO())
    with pytest.raises(ValueError, match="spans too many cells"):
        read(content.getvalue(), "a.xlsx")
