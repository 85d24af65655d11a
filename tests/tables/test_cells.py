from datetime import date, datetime

import pytest

from mcx import DataWarning
from mcx.tables.dates import as_day, find_day_first
from mcx.tables.labelled import read_labelled, read_texts


@pytest.mark.parametrize(
    "cell",
    [
        "2018-07-03", "2018/7/3", "2018-07-03T23:59:00-07:00", "03/07/2018", "3.7.18", "03-07-2018 10:00",
        "3-Jul-18", "July 3, 2018", "Reviewed in Canada on July 3, 2018", "20180703", "2018年7月3日",
        "Tue Jul 03 20:19:24 +0000 2018", "Tue, 3 Jul 2018 10:00:00 GMT", "3rd of July 2018", "03JUL2018:10:15:00",
        "2018/07/03 2:03:45 PM EST", "Jul. 3, 2018 at 5:30 pm", "2018-Jul-03", "2018년 7월 3일", "2018. július 3.",
        "3. Juli 2018", "mar. 3 juil. 2018", "3 luglio 2018", "martes, 3 de julio de 2018", "3 июля 2018 г.",
        "3 lipca 2018", "3 Temmuz 2018", "Commenté en France le 3 juillet 2018", "3 de jul. de 2018",
        43284, 43284.75, 1530612000, 1530612000000, date(2018, 7, 3), datetime(2018, 7, 3, 12),
    ],
)  # fmt: skip
def test_dates(cell):
    assert as_day(cell, day_first=True) == date(2018, 7, 3)


@pytest.mark.parametrize(
    "cell",
    [
        None,
        "",
        "soon",
        "maybe",
        "3 May",
        "2018-13-01",
        "31/02/2018",
        5,
        "9" * 99,
        "5 Smarch 2020",
        "3 weeks ago",
    ],
)
def test_things_that_are_not_dates(cell):
    assert as_day(cell, day_first=True) is None


def test_month_names_are_never_passed_over():
    cells = {
        "5. Januar 2020": (2020, 1, 5),
        "12 novembre 2019": (2019, 11, 12),
        "12 marzo 2024": (2024, 3, 12),
    }
    cells |= {"1er février 2021": (2021, 2, 1), "5. März 2020": (2020, 3, 5), "Sept 2020": (2020, 9, 1)}
    cells |= {"03/2024": (2024, 3, 1), "202403": (2024, 3, 1)}
    assert {cell: as_day(cell, day_first=False).timetuple()[:3] for cell in cells} == cells


def test_the_order_of_day_and_month_comes_from_the_column_or_the_user():
    assert find_day_first([["01/02/2024", "13/02/2024"]], "date")
    assert not find_day_first([["01/02/2024", "02 13, 2024"]], "date")
    assert find_day_first([["01.02.2024"]], "date")
    assert as_day("01/02/2024", day_first=False) == date(2024, 1, 2)
    with pytest.raises(ValueError, match=r"01/02/2024.*--day-first or --month-first"):
        find_day_first([["01/02/2024", "03/04/2024"]], "date")


def test_files_may_not_differ_in_that_order():
    assert not find_day_first([["01/02/2024"], ["02/13/2024"]], "date")
    with pytest.raises(ValueError, match="day first in one file"):
        find_day_first([["13/02/2024"], ["02/13/2024"]], "date")


def test_stars_are_labels_and_the_rest_are_counted(tmp_path):
    path = tmp_path / "stars.csv"
    path.write_text("Review;Stars\na b;4,5\nc d;1\ne f;3\ng h;\ni j;great\nk l;5\nm n;2\n")
    with pytest.warns(DataWarning, match="2 rows have no readable rating in 'Stars' .first at row 5"):
        texts, labels = read_labelled(path)
    assert texts == ["a b", "c d", "k l", "m n"]
    assert labels == ["positive", "negative", "positive", "negative"]
    with pytest.warns(DataWarning):
        assert read_labelled(path, neutral=True)[1][2] == "neutral"
    assert len(read_texts(path)) == 7


@pytest.mark.parametrize(
    ("column", "cells", "expected"),
    [
        ("label", ["0", "1", "1.0"], ["0", "1", "1"]),
        ("label", ["Good", "bad", "good."], ["Good", "bad", "Good"]),
        ("label", ["1", "2", "3"], ["1", "2", "3"]),
        ("score", ["-1", "1", "1"], ["-1", "1", "1"]),
        ("rating", ["1"] * 97 + ["5"] * 3, ["negative"] * 97 + ["positive"] * 3),
        ("stars", ["1", "1"], ["negative", "negative"]),
        ("label", ["★☆☆☆☆"], ["negative"]),
        ("label", ["2/10", "4/10"], ["negative", "negative"]),
        ("label", ["yes", "no"], ["yes", "no"]),
        ("rating", ["10", "4", "7"], ["positive", "negative", "positive"]),
    ],
)
def test_kinds_of_label(tmp_path, column, cells, expected):
    path = tmp_path / "labels.csv"
    path.write_text(f"text,{column}\n" + "".join(f"some words,{cell}\n" for cell in cells))
    assert read_labelled(path)[1] == expected
