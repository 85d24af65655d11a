import re
import shutil
from datetime import date, timedelta

import pytest
from reference.marked import marked

from mcx import DataWarning
from mcx.analysis.summarizer import Summarizer
from mcx.report.breakdowns import ByDate, ByGroup, ByRating
from mcx.report.overview import Overview
from mcx.report.page import render
from mcx.report.terminal import summary_lines

SCRIPT = "<script>document.title='ran'</script><img src=x onerror=\"document.title='ran'\">"
ROWS = [
    ("The [sound] is {+great}", "Dot", "2025-01-05", "5"),
    ("The [sound] is {+rich}, the [app] {-slow}", "dot ", "2025-01-20", "4,5"),
    ("The [sound] is {+clear}", "Dot", "2025-02-01", "3"),
    (f"The [app] is {{-awful}} {SCRIPT} \ud83d", SCRIPT, "2025-04-02", "1"),
    ('The [\x1b"><b>cord] is {+long\x1b}', "\x1b[2J", "2025-04-03", "4"),
    (None, "Dot", "2025-04-03", "2"),
]


def analysed(rows):
    summarizer, breakdowns = Summarizer(), [ByGroup("product"), ByDate("date", True), ByRating("stars")]
    batch, findings = marked([row[0] for row in rows])
    votes = summarizer.add(batch, findings)
    for position, breakdown in enumerate(breakdowns, 1):
        breakdown.add(0, [row[position] for row in rows], findings.labels(), votes)
    return Overview.of(summarizer.summary, breakdowns)


def test_breakdowns():
    groups, dates, ratings = analysed(ROWS).breakdowns
    largest = groups.slices()[0]
    assert (largest.name, largest.sentiments) == ("Dot", {"positive": 2, "negative": 1})
    assert largest.votes == {("sound", 2): 3, ("app", 0): 1}
    months = [("Jan 2025", 2), ("Feb 2025", 1), ("Mar 2025", 0), ("Apr 2025", 2)]
    assert [(month.name, month.reviews) for month in dates.slices()] == months
    assert ratings.agreement() == {"positive": (2, 3), "negative": (1, 1)}


def test_unreadable_cells_are_counted():
    overview = analysed([*ROWS, ("Fine", "", "soon", ""), ("Fine", "", "2025-01-01", "top")])
    _, dates, ratings = overview.breakdowns
    with pytest.warns(DataWarning, match="2 rows have no readable rating in 'stars' .first at row 6: empty"):
        ratings.finish()
    with pytest.warns(DataWarning, match="1 row has no readable date in 'date' .first at row 6: 'soon'"):
        dates.finish()
    assert "no readable rating: 2" in render("in.csv", overview)


def test_users_words_stay_text():
    page = render(SCRIPT, analysed(ROWS))
    assert page.count("<script") == 1
    assert "<img" not in page
    assert not re.search(r"https?:|url\(|\x1b", page)
    assert '<b>sound</b> is <mark class="positive">great</mark>' in page
    page.encode()
    assert all(line.isprintable() for line in summary_lines(analysed(ROWS), paint=None))


def test_nothing_to_report():
    assert "What 0 reviews say" in render("in.csv", analysed([(None, "", "", "")]))


def test_the_page_is_small_for_any_input():
    rows = [
        (
            f"{n}"
            + '"' * 300
            + f"[{'𐐨' * 50}{n % 300}] {{{'+-'[n // 300 % 2]}{n}{chr(34) * 55}}}"
            + '"' * 300,
            f"{n}" + '"' * 500,
            date(1975, 1, 1) + timedelta(5 * n),
            n % 1000 / 10,
        )
        for n in range(6000)
    ]
    assert 1_000_000 < len(render("x" * 9999, analysed(rows)).encode()) < 5_000_000


@pytest.fixture
def browser_page(tmp_path):
    from playwright.sync_api import sync_playwright

    many = [(f"The [part{n}] is {{+fine}}", "Dot", "2025-03-01", "5") for n in range(30)]
    (tmp_path / "report.html").write_text(render("in.csv", analysed(ROWS + many)), "utf-8")
    quiet = [
        "--disable-gpu",
        "--disable-quic",
        "--disable-background-networking",
        "--disable-component-update",
    ]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet).new_page()
        problems = []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: request.url.startswith("file:") or problems.append(request.url))
        page.goto((tmp_path / "report.html").as_uri())
        yield page
        assert not problems


@pytest.mark.external
def test_search_sort_and_small_screens_in_a_browser(browser_page):
    page = browser_page
    names = page.locator("#list .name:visible")
    assert page.title() == "What the reviews say: in.csv"
    assert (names.count(), names.first.inner_text()) == (20, "sound")
    page.select_option("#sort", "criticism")
    assert names.first.inner_text() == "app"
    page.click("#more")
    assert names.count() == 33
    page.fill("#search", "RICH")
    assert names.all_inner_texts() == ["app", "sound"]
    page.fill("#search", "nowhere")
    page.click(".side.negative a")
    assert page.locator("details[open] mark.negative:visible").all_inner_texts() != []

    page.set_viewport_size({"width": 340, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    page.emulate_media(media="print")
    assert page.locator("#search").is_hidden()
    assert names.first.is_visible()
