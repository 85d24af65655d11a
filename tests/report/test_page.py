"""The report's figures, and the page as text."""

import json
import re
from collections import Counter
from datetime import date, timedelta

import pandas as pd
import pytest
from reference.reports import SCRIPT, result_of, shop

import mcx

RESULT, COLUMNS = shop()


@pytest.fixture(scope="module")
def report():
    return RESULT.report(**COLUMNS)


def page_of(report, tmp_path):
    report.save(tmp_path / "report.html")
    return (tmp_path / "report.html").read_text("utf-8")


def test_the_figures_equal_a_plain_count(report, tmp_path):
    report.save(tmp_path / "summary.json")
    figures = json.loads((tmp_path / "summary.json").read_bytes())
    assert figures == report.to_dict()
    pairs = {
        (review.row, name, each.kind)
        for review in RESULT
        for each in review.statements
        for name in each.themes
    }
    counts = Counter(pair[1:] for pair in pairs)
    assert {(each["name"], each["kind"]): each["reviews"] for each in figures["themes"]} == counts
    assert [each["reviews"] for each in figures["themes"]] == sorted(counts.values(), reverse=True)
    assert (figures["dates"]["first"], figures["dates"]["last"]) == ("2025-01-01", "2025-12-31")
    late = next(each for each in figures["themes"] if each["name"] == "late parcel")
    months = Counter(COLUMNS["dates"][row].month for row, name, _ in pairs if name == "late parcel")
    assert late["by_period"] == [months[month] for month in range(1, 13)]
    assert (late["change"]["since"], late["quote"]) == ("2025-07-01", "the parcel was late.")
    assert late["stars_lost"] == pytest.approx(2 * late["share"], abs=0.02)
    assert [(each["name"], each["trend"]) for each in figures["themes"] if each["trend"]] == [
        ("late parcel", "rising")
    ]
    standing_out = [
        (group["name"], each["name"])
        for group in figures["groups"]
        for each in group["themes"]
        if each["stands_out"]
    ]
    assert standing_out == [("Kettle", "leaks")]


def test_each_figure_is_null_without_its_column():
    figures = RESULT.report().to_dict()
    assert [figures[name] for name in ("dates", "ratings", "groups")] == [None] * 3
    assert {(each["stars_lost"], each["trend"]) for each in figures["themes"]} == {(None, None)}


def test_there_is_one_ranking(report, tmp_path):
    page, ranked = (
        page_of(report, tmp_path),
        [theme.name for theme in RESULT.themes().ranked("complaint")[:6]],
    )
    for start in ('class="side complaint"', 'id="complaint"', 'id="cost"'):
        pattern = r'class="name"><bdi>(.*?)<' if start == 'id="complaint"' else r'"><bdi>(.*?)</bdi></a>'
        assert re.findall(pattern, page.partition(start)[2])[:6] == ranked
    assert [
        line[2:].split("  ")[0] for line in repr(report).partition("Top problems")[2].split("\n")[1:7]
    ] == ranked


def test_a_theme_shows_whole_reviews_and_says_how_many(report, tmp_path):
    page, rows = page_of(report, tmp_path), RESULT.themes()["late parcel"].rows()
    assert f"150 of {len(rows)} reviews are shown" in page
    row = int(re.search(r"<mark>and the parcel was late.</mark></p><cite>row (\d+)", page)[1])
    day, rating, group, name = (column[row] for column in COLUMNS.values())
    assert f"I placed order {row} with them for my house. <mark>" in page
    assert (
        f"row {row} · <bdi>{name}</bdi> · {day.day} {day:%b %Y} · {rating} of 5 · <bdi>{group}</bdi>" in page
    )
    assert "<mark>It smells of zebras.</mark>" in page


def test_the_result_does_not_depend_on_its_batches():
    reviews = [
        [(f"It {{-leaks}} {'a lot ' * (row % 7)}{row % 300}", "complaint", "leaks")] for row in range(900)
    ]
    assert len({result_of(reviews, size).report()._repr_html_() for size in (50, 900)}) == 1


def test_columns_from_pandas_and_their_faults(tmp_path):
    frame = pd.DataFrame(
        {"shop": ["Dot", "dot ", "Dot", None], "day": pd.to_datetime(["2025-01-05", None] * 2)}
    )
    result = result_of([[("It {-leaks}", "complaint", "leaks")]] * 4)
    with pytest.warns(mcx.DataWarning, match="2 rows have no readable date in 'day' .first at row 1: empty"):
        report = result.report(groups=frame["shop"], dates=frame["day"])
    assert [(each["name"], each["reviews"]) for each in report.to_dict()["groups"]] == [
        ("Dot", 3),
        ("(blank)", 1),
    ]
    page = page_of(report, tmp_path)
    assert all(words in page for words in ("2 rows have no readable date", "too few to say"))
    assert "What changed" not in page
    with pytest.raises(ValueError, match="4 texts but 1 ratings"):
        result.report(ratings=[5])
    with pytest.raises(ValueError, match="pass day_first=True"):
        result.report(dates=["01/02/2025"] * 4)
    with pytest.raises(ValueError, match="end its name with"):
        result.report(tmp_path / "report.pdf")


def test_users_words_stay_text(tmp_path):
    words = f'The [\x1b"><b>cord] is {{-long\x1b}} {SCRIPT} \ud83d a&copy=2 &amp; \u202bשלום\u202c'
    result = result_of([[(words, "complaint", SCRIPT + "\x1b[2J")]] * 40)
    report = result.report(title=SCRIPT, groups=[SCRIPT, "\x1b[2J"] * 20, ids=[SCRIPT] * 40)
    page = page_of(report, tmp_path)
    assert page.count("<script") == 1
    assert "<img" not in page
    assert not re.search(r"https?:|url\(|\x1b", page)
    assert "a&amp;copy=2 &amp; \u202bשלום\u202c" in page
    assert "39 are copies" in page
    assert all(map(str.isprintable, repr(report).split("\n")))
    assert "<script" not in report._repr_html_()
    assert report.to_dict()["themes"][0]["name"].startswith(SCRIPT)


@pytest.mark.filterwarnings("ignore::mcx.DataWarning")
@pytest.mark.parametrize("reviews", [[], [None]])
def test_nothing_to_report(reviews, tmp_path):
    report = result_of(reviews).report(**dict.fromkeys(COLUMNS, [None] * len(reviews)))
    assert "What 0 reviews say" in page_of(report, tmp_path)
    assert report.to_dict()["themes"] == []
    report.save(tmp_path / "empty.xlsx")


def test_the_page_is_small_for_any_input(tmp_path):
    def review(n):
        words = (
            f"{n}"
            + '"' * 300
            + f"[{'𐐨' * 50}{n % 300}] {{{'+-'[n // 300 % 2]}{n}{chr(34) * 55}}}"
            + '"' * 300
        )
        return [(words, ("complaint", "request", "praise", "other")[n % 4], f"{n % 500}" + '"' * 300)]

    rows = range(6000)
    report = result_of([*map(review, rows[1:]), [("{-x}" * 50_000, "complaint", "long")]]).report(
        title="x" * 9999,
        groups=[f"{n % 47}" + '"' * 500 for n in rows],
        dates=[date(1975, 1, 1) + timedelta(5 * n) for n in rows],
        ratings=[n % 1000 / 10 for n in rows],
        ids=['"' * 999] * len(rows),
    )
    assert 3_000_000 < len(page_of(report, tmp_path).encode()) < 5_000_000


def test_a_result_that_is_not_english_says_so(tmp_path):
    with pytest.warns(mcx.AdaptationWarning):
        result = mcx.analyze(["Die Lieferung kam leider viel zu spät bei uns an"] * 3, opinions=False)
    assert "do not look like English" in page_of(result.report(), tmp_path)
