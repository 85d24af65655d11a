import bz2
import csv
import gzip
import io
import json
import logging
import lzma
import tarfile
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mcx import DataWarning
from mcx.tables import archives, json_files, source
from mcx.tables.cells import as_text
from mcx.tables.columns import fold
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
            rows = table.rows(table.text_columns([column] if column else []))
            return [" | ".join(as_text(cell) or "" for cell in row) for row in rows]

    return texts


def workbook(*sheets, **options):
    buffer = io.BytesIO()
    with pd.ExcelWriter(buffer) as writer:
        for number, sheet in enumerate(sheets):
            sheet.to_excel(writer, sheet_name=f"S{number}", index=False, **options)
    return buffer.getvalue()


def zipped(**members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return buffer.getvalue()


def taped(name, content):
    with tarfile.TarFile(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        (member := tarfile.TarInfo(name)).size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def parquet(**columns):
    pq.write_table(pa.table(columns), buffer := io.BytesIO())
    return buffer.getvalue()


BY_ID = {f"{100 + row}": {"review": text, "rating": 4} for row, text in enumerate(TEXTS)}
NAMED = FRAME.drop(columns="id").set_axis(list("abcdefgh"))
SAVED = {
    "packed.csv.bz2": bz2.compress(CLEAN.encode()),
    "packed.xz": lzma.compress(CLEAN.encode()),
    "packed.csv.zst": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "packed.csv.zip": zipped(
        **{"export/": "", "export/a.csv": CLEAN, "__MACOSX/._a.csv": "x", "README.txt": "x"}
    ),
    "packed-book.zip": zipped(**{"a.xlsx": workbook(FRAME)}),
    "packed.tar.gz": gzip.compress(taped("a.jsonl", FRAME.to_json(orient="records", lines=True).encode())),
    "unicode.txt": FRAME.to_csv(index=False, sep="\t", lineterminator="\r\n").encode("utf-16"),
    "big-endian.csv": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "unicode-lines": FRAME.to_json(orient="records", lines=True).encode("utf-16"),
    "keyed.json": json.dumps(BY_ID),
    "wrapped-keyed.json": json.dumps({"reviews": BY_ID}),
    "keyed-with-details.json": json.dumps({"count": 8, "meta": {"page": 1}, "data": {"reviews": BY_ID}}),
    "keyed-strings.json": json.dumps({key: record["review"] for key, record in BY_ID.items()}),
    **{f"named-{layout}.json": NAMED.to_json(orient=layout) for layout in ("index", "columns")},
    **{f"{layout}.json": FRAME.to_json(orient=layout) for layout in ("values", "table")},
    "struct.parquet": parquet(
        id=range(8), review=[{"text": text, "stars": 4} if text else None for text in TEXTS]
    ),
    "far-future.parquet": parquet(
        review=TEXTS, until=pa.array([253402300799] * 8, pa.timestamp("s", "Asia/Tokyo"))
    ),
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


def test_another_encoding_is_named_as_the_cause(read):
    with pytest.raises(ValueError, match=r"line 3: not utf-8.*--encoding"):
        read(CLEAN.encode("cp1252"))
    assert read(CLEAN.encode("cp1252"), encoding="cp1252") == TEXTS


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
            texts = [text for (text,) in table.rows(table.text_columns())]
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
        (
            "a.csv",
            "this,that\ngood strong lid,bad weak cord\n",
            "--text-column one or more of 'this', 'that'",
        ),
        ("a.csv", 'id,text\n1,"The \\"quiet\\" mode"\n', "line 2: .*--backslash-quotes"),
        ("a.zip", zipped(a="x", b="y"), "holds several files .'a', 'b'"),
        ("a.csv.zip", SAVED["packed.csv.zip"][:-30], "incomplete zip"),
        ("a.xz", SAVED["packed.xz"][:-30], "incomplete xz"),
        ("a.bz2", SAVED["packed.csv.bz2"][:20] + bytes(99), "incomplete bzip2"),
        ("a.7z", b"7z\xbc\xaf\x27\x1c", "unpack it first"),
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
    monkeypatch.setattr(archives, "FREE_UNPACKED_BYTES", 100_000)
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


@pytest.mark.parametrize("corner", ["XFD1048576", "CQ1048576", "J1000000"])
def test_a_stray_cell_in_the_far_corner_is_named_and_fills_no_memory(read, corner):
    book = openpyxl.Workbook()
    book.active["A1"], book.active[corner] = "review", "x"
    book.create_sheet("Sound").append(["The lid is fine."])
    book["Sound"][corner].number_format = "0.0"
    book.save(content := io.BytesIO())
    with pytest.raises(ValueError, match=f"spans too many cells, as far as {corner}"):
        read(content.getvalue(), "a.xlsx")
    assert read(content.getvalue(), "a.xlsx", sheet="Sound") == ["The lid is fine."]


def test_a_first_row_that_may_be_a_review_is_pointed_out(read, caplog):
    with caplog.at_level(logging.INFO):
        assert read("Excellent\nThe lid leaks\nGood size\n") == ["The lid leaks", "Good size"]
    assert "Taking 'Excellent' as the header" in caplog.text
    assert len(read("Excellent\nThe lid leaks\nGood size\n", header=False)) == 3


@pytest.mark.parametrize(
    "content",
    [
        'id,text,stars\n1,fine,4\n2,"Great set, I like it,5\n3,too dim,2\n4,I got the 55",4\n',
        'id,text\n1,fine\n2,"Great set\n3,too dim\n4,I got the 55"\n',
        'text\nfine\n"Great set\ntoo dim\nI got the 55"\n',
    ],
)
def test_rows_that_two_stray_quotes_join_are_pointed_out(read, content):
    with pytest.warns(DataWarning, match="lines 3 to 5 look like several rows"):
        read(content)


def test_a_review_of_several_lines_is_not_taken_for_joined_rows(read):
    text = "Good set, mostly\nbright, sharp\nloud, too"
    assert read(f'id,text\n1,"{text}"\n') == [text]


def test_backslash_quotes(read):
    content = 'id,text,n\n1,"The \\"quiet\\" mode, in C:\\temp\\\\",2\n'
    assert read(content, backslash_quotes=True) == ['The "quiet" mode, in C:\\temp\\']


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'id,text\n1,good lid\n2,bad, lid\n3,"open lid\n4,"thin, lid"\n'),
        ("a.jsonl", '\n{"text": "good lid"}\n{"text": \n7\n{"text": "thin, lid"}\n'),
    ],
)
def test_bad_rows_can_be_skipped_and_are_listed(read, name, content):
    with pytest.raises(ValueError, match=r"line [34]: .*--skip-bad-rows"):
        read(content, name)
    with pytest.warns(DataWarning, match="skipped 2 bad rows, on lines 3, 4$") as caught:
        assert read(content, name, skip_bad_rows=True) == ["good lid", "thin, lid"]
    assert len(caught) == 1


def test_a_struct_is_no_text_and_an_impossible_date_is_null(read):
    with pytest.raises(ValueError, match=r"one of its fields, 'review\.text', 'review\.stars'"):
        read(SAVED["struct.parquet"], "a.parquet", "review")
    with pytest.warns(DataWarning, match="'until' has values that Python cannot hold"):
        assert read(SAVED["far-future.parquet"], "a.parquet", "until") == [""] * 8


def test_many_optional_keys_are_each_folded_once(read):
    records = [
        {"Text": f"The lid is {row} mm thick"} | {f"k{4 * row + n}": 1 for n in range(4)}
        for row in range(500)
    ]
    fold.cache_clear()
    assert len(read("\n".join(map(json.dumps, records)), "a.jsonl")) == 500
    assert sum(fold.cache_info()[:2]) < 50_000
