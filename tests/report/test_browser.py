"""The page in real browsers. Their drivers must be on the PATH."""

import base64
import io
import shutil

import pytest
from reference.reports import shop

pytestmark = pytest.mark.external


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, (result, columns) = tmp_path_factory.mktemp("pages"), shop()
    report = result.report(folder / "report.html", **columns)
    (folder / "notebook.html").write_text('<meta charset="utf-8">' + report._repr_html_(), "utf-8")
    # A window cannot be as narrow as a phone, but a frame can.
    for width, height in ((320, 568), (375, 667)):
        (folder / f"{width}.html").write_text(
            f'<iframe src="report.html" width={width} height={height}></iframe>'
        )
    return folder


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def driver(request):
    from selenium import webdriver

    if request.param == "chromium":
        options, service, start = webdriver.ChromeOptions(), webdriver.ChromeService, webdriver.Chrome
        programs = "chromium", "chromedriver"
        for flag in (
            "headless",
            "no-sandbox",
            "disable-gpu",
            "disable-dev-shm-usage",
            "disable-component-update",
        ):
            options.add_argument(f"--{flag}")
    else:
        options, service, start = webdriver.FirefoxOptions(), webdriver.FirefoxService, webdriver.Firefox
        programs = "firefox-esr", "geckodriver"
        options.add_argument("--headless")
    assert all(map(shutil.which, programs)), f"install {' and '.join(programs)}"
    options.binary_location = shutil.which(programs[0])
    with start(options, service(shutil.which(programs[1]))) as driver:
        driver.set_window_size(1200, 900)
        yield driver


class Page:
    def __init__(self, driver, path):
        self.driver, self.run = driver, driver.execute_script
        driver.get("about:blank")
        driver.get(path.as_uri())
        if path.stem != "report":
            driver.switch_to.frame(0)

    def one(self, selector):
        return self.driver.find_element("css selector", selector)

    def click(self, selector):
        self.run("arguments[0].scrollIntoView({block: 'center'})", element := self.one(selector))
        element.click()

    def each(self, selector, expression="e.textContent.trim()"):
        """For the elements that show."""
        found = "[...document.querySelectorAll(arguments[0])].filter((e) => e.checkVisibility())"
        return self.run(f"return {found}.map((e) => {expression})", selector)

    def names(self, section):
        return self.each(f"#{section} [data-item]", "e.dataset.name")

    def sort(self, section, key):
        self.click(f"#sort-{section} [value={key}]")

    def until(self, condition):
        from selenium.webdriver.support.wait import WebDriverWait

        WebDriverWait(self.driver, 10, 0.05).until(lambda _: condition())


@pytest.fixture
def page(driver, folder):
    return Page(driver, folder / "report.html")


@pytest.mark.parametrize("name", ["report.html", "notebook.html"])
def test_a_headline_opens_its_reviews(driver, folder, name):
    page = Page(driver, folder / name)
    assert not page.each("#complaint mark")
    page.click(".side.complaint a")
    page.until(lambda: page.each("#complaint mark"))
    assert page.each("#complaint .reviews mark") == ["and the parcel was late."] * 150
    assert 0 <= page.each("details[open]", "e.getBoundingClientRect().top")[0] < 100


def test_search_covers_reviews_terms_groups_and_aspects(page):
    page.one("#search").send_keys("WORKTOP")
    assert "leaks" in page.names("complaint")
    page.click("#complaint summary")
    assert (
        page.each("#complaint details[open] blockquote", "e.textContent.includes('worktop')").count(False)
        == 0
    )
    for query, section, expected in [
        ("bent part69 term", "complaint", ["bent part69"]),
        ("מאוורר", "groups", ["מאוורר"]),
        ("part69", "aspects", ["part69"]),
        ("nowhere", "praise", []),
    ]:
        page.one("#search").clear()
        page.one("#search").send_keys(query)
        assert page.names(section) == expected


def test_sorting_and_showing_all(page):
    assert page.names("complaint")[:2] == ["late parcel", "leaks"]
    page.sort("complaint", "name")
    assert page.names("complaint")[0] == "bent part0"
    page.sort("groups", "worst")
    assert page.names("groups")[0] == "Kettle"
    for count in (72, 15):
        page.one("#complaint .more button").send_keys(" ")
        assert len(page.names("complaint")) == count
        assert page.driver.switch_to.active_element == page.one("#complaint .more button")


def test_back_and_reload_keep_the_controls_and_the_table_together(page):
    def state():
        values = [page.one(name).get_property("value") for name in ("#search", "#sort-complaint")]
        return values, page.names("complaint")

    page.one("#search").send_keys("part69 term")
    page.sort("complaint", "name")
    filtered = state()
    page.click(".side.complaint a")  # its row is neither a match nor among the first by name
    page.until(lambda: page.each("#complaint mark"))
    linked = state()
    assert linked[0] == ["", "name"]
    page.driver.refresh()
    assert state() == linked
    assert page.each("#complaint mark")
    page.driver.back()
    page.until(lambda: state() == filtered)
    page.driver.get("about:blank")
    page.driver.back()
    assert state() == filtered == (["part69 term", "name"], ["bent part69"])


@pytest.mark.parametrize("width", [320, 375])
def test_a_phone(driver, folder, width):
    page = Page(driver, folder / f"{width}.html")
    assert max(page.each(".side li:first-child", "e.getBoundingClientRect().bottom")) <= page.run(
        "return innerHeight"
    )
    page.run("for (const e of document.querySelectorAll('details')) e.open = true")
    assert page.run("return document.documentElement.scrollWidth") <= width
    assert min(page.each("a", "e.getBoundingClientRect().height")) >= 24
    edges = "[...e.children].filter((c) => c.checkVisibility()).map((c) => c.getBoundingClientRect())"
    labels = page.each(".periods", f"{edges}.flatMap((box) => [box.left, box.right])")
    assert labels
    assert all([0, *each, width] == sorted([0, *each, width]) for each in labels)


def test_printing(page):
    from pypdf import PdfReader

    page.one("#search").send_keys("bent")
    page.click("#complaint .more button")
    sheets = PdfReader(io.BytesIO(base64.b64decode(page.driver.print_page()))).pages
    texts = ["".join(sheet.extract_text().split()) for sheet in sheets]
    assert sum("ThemeReviewsShareStarslost" in text for text in texts) >= 2
    whole = "".join(texts)
    assert all(words in whole for words in ("Filteredby“bent”", "Feb2025", "Dec2025"))
    assert not any(words in whole for words in ("Showall", "Sortby"))
