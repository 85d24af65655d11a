"""The workbook, as a user writes, filters and corrects it."""

import json
from datetime import datetime
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from reference import shop
from reference.reports import result_of

import mcx
from mcx._types import ThemeInfo
from mcx.cli.main import main
from mcx.report import workbook
from mcx.report.corrections import read_corrections

TEXTS = shop.reviews(300)[0]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def analyze(arguments):
    main(["analyze", "--no-opinions", *arguments.split()])


def test_filtering_by_a_theme_lists_its_reviews_under_their_own_row_numbers():
    lines = [f'R{row},"{text[:9]}\n{text[9:]}",{1 + row % 5}' for row, text in enumerate(TEXTS)]
    Path("in.csv").write_text("\n".join(["An export", "", "ref,review,stars", *lines[:5], "", *lines[5:]]))
    numbers = [*range(4, 9), *range(10, 305)]
    analyze("in.csv -o out.xlsx --id-column ref --rating-column stars --summary out.json --report out.html")
    sheets = pd.read_excel("out.xlsx", sheet_name=None)
    themes, reviews, statements = (sheets[name] for name in ("Themes", "Reviews", "Statements"))
    assert reviews[["row", "ref"]].to_numpy().tolist() == [
        [number, f"R{row}"] for row, number in enumerate(numbers)
    ]
    entries = json.loads(Path("out.json").read_bytes())["themes"]
    assert len(entries) == len(themes) > 4
    for entry in entries:
        name, kind = entry["name"], entry["kind"]
        rows = reviews["row"][reviews[name].str.contains(kind, na=False)]
        own = statements[
            (statements["kind"] == kind) & statements[["theme", "also under"]].eq(name).any(axis=1)
        ]
        assert rows.tolist() == sorted(set(own["row"]))
        assert (
            themes.set_index(["theme", "kind"]).loc[(name, kind), "reviews"] == entry["reviews"] == len(rows)
        )
    page = Path("out.html").read_text("utf-8")
    assert "row 4 · <bdi>R0</bdi>" in page or "row 304 · <bdi>R299</bdi>" in page
    assert "Skipped what stands above the header" in page
    assert "Skipped what stands above the header" in " ".join(sheets["Notes"]["note"])


def test_text_stays_text():
    texts = ["=1+1", "<r><t>a</t></r>", "007", "http://a.b/c", "@SUM(A1) \ud83d", "{=A1}"]
    result = result_of([[("x", "complaint", "=theme"), ("y", "praise", "text")]] * len(texts))
    result.report("out.xlsx", ids=texts, groups=[10**17] * len(texts))
    book = openpyxl.load_workbook("out.xlsx")
    assert "f" not in {cell.data_type for sheet in book for row in sheet for cell in row}
    header, *rows = book["Reviews"].values
    assert header == ("row", "id", "group", "text", "sentiment", "probability", "=theme", "text (2)")
    assert [row[1:3] for row in rows] == [(text.replace("\ud83d", "?"), str(10**17)) for text in texts]


@pytest.mark.parametrize(
    ("texts", "message"),
    [(["Fine"] * 9, "holds 8 reviews"), (["Fine", "😍" * 16_384], "row 2 has a text of over")],
)
def test_a_file_past_excels_limits_is_refused_before_the_work(texts, message, monkeypatch, capsys):
    monkeypatch.setattr(workbook, "MOST_ROWS", 9)
    monkeypatch.setattr("mcx.analysis.models.Models.prepared", None)
    Path("in.txt").write_text("\n".join(texts), "utf-8")
    with pytest.raises(SystemExit):
        analyze("in.txt -o out.xlsx")
    assert message in capsys.readouterr().err
    assert [path.name for path in Path().iterdir()] == ["in.txt"]


def test_statements_go_on_in_further_sheets(monkeypatch):
    monkeypatch.setattr(workbook, "MOST_ROWS", 4)
    result_of([[(f"point {n}", "complaint", "a") for n in range(5)]]).report("out.xlsx")
    book = openpyxl.load_workbook("out.xlsx")
    assert [book[name].max_row for name in ("Statements", "Statements 2")] == [4, 3]
    book["Statements 2"]["C3"] = "Praise "
    book.save("out.xlsx")
    assert read_corrections("out.xlsx", []) == [("point 4", "praise", None)]


def test_corrections_are_read_back_and_learned(capsys):
    extra = [
        "The lid is made of zorbium.",
        "The van never showed up.",
        "The app keeps crashing.",
        "The zip broke.",
    ]
    Path("in.txt").write_text("\n".join(extra + TEXTS))
    analyze("in.txt -o out.xlsx --save-model a.mcx")
    train = "train analyzer out.xlsx --model a.mcx -o b.mcx".split()
    with pytest.raises(SystemExit):
        main(train)
    assert "holds no correction" in capsys.readouterr().err

    book, (late,) = (
        openpyxl.load_workbook("out.xlsx"),
        mcx.load("a.mcx").analyze(["It was delivered late."])[0].themes,
    )
    sheet = book["Statements"]
    sheet["C2"], sheet["D3"], sheet["D4"], sheet["D5"] = "wish", late.upper(), None, "Zips"
    book.save("out.xlsx")
    with pytest.raises(SystemExit):
        main(train)
    assert "sheet Statements, row 2: the kind is 'wish'" in capsys.readouterr().err
    sheet["C2"] = "request"
    book.save("out.xlsx")
    main(train)
    assert "1 corrected kinds and 3 corrected themes" in capsys.readouterr().err
    reviews = mcx.load("b.mcx").analyze(extra)
    assert reviews[0].statements[0].kind == "request"
    assert [review.themes for review in reviews[1:]] == [[late], [], ["Zips"]]


def test_corrections_from_a_plain_table():
    Path("mine.csv").write_text("Text;Kind;Theme\nIt hums;complaint;\nIt glows;;noise\nFine;;\n")
    found = read_corrections("mine.csv", [ThemeInfo("Noise", (), (), None)])
    assert found == [("It hums", "complaint", None), ("It glows", None, "Noise")]
    with pytest.raises(ValueError, match="row 3: 'noise' is a broader theme"):
        read_corrections("mine.csv", [ThemeInfo("hum", (), (), "noise")])


def test_dates_and_ratings_are_no_text():
    result = result_of([[("x", "complaint", "a")]] * 2)
    result.report("out.xlsx", ids=np.arange(2), dates=["31/01/2025"] * 2, ratings=["4 stars", "4,5"])
    assert [row[1:4] for row in openpyxl.load_workbook("out.xlsx")["Reviews"].values][2] == (
        1,
        datetime(2025, 1, 31),
        4.5,
    )


def test_a_flood_makes_no_problem_under_a_saved_analyser():
    flood = ["I cannot reset my password, and so I have no way to see any of my orders."] * 200
    for name, texts, option in (("first", TEXTS, "--save-model"), ("next", TEXTS + flood, "--model")):
        Path(f"{name}.txt").write_text("\n".join(texts))
        analyze(f"{name}.txt --summary {name}.json {option} a.mcx")
    first, later = (json.loads(Path(f"{name}.json").read_bytes())["themes"] for name in ("first", "next"))
    assert [each["reviews"] for each in first] == [each["reviews"] for each in later]


@pytest.mark.filterwarnings("default")
def test_every_warning_of_the_terminal_is_in_the_report(capsys):
    Path("in.csv").write_text(
        "review,day\n" + "Die Lieferung kam leider viel zu spät bei uns an,bald\n" * 60, "utf-8"
    )
    analyze("in.csv --date-column day --report out.html --summary out.json")
    given = [
        line.removeprefix("Warning: ") for line in capsys.readouterr().err.splitlines() if "Warning: " in line
    ]
    assert json.loads(Path("out.json").read_bytes())["warnings"] == given
    page = Path("out.html").read_text("utf-8")
    assert all(
        words in page for words in ("do not look like English", "first at row 2", "No themes were discovered")
    )
    assert "What changed" not in page
