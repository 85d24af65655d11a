import pytest

from mcx.tables.ratings import Scale, count_cells, scale_of

SIGNS = {"negative": "-", "neutral": "=", "positive": "+"}


def read(cells, column="rating", given=None):
    """The top of the scale, and a sign for each distinct cell: ? if it is unreadable, and ! if it lies outside."""
    scale = scale_of(count_cells(cells), column, given)
    ratings = map(scale.read, dict.fromkeys(cells))
    return scale.top, "".join(
        "?" if each is None else SIGNS[scale.polarity(each)] if scale.holds(each) else "!" for each in ratings
    )


@pytest.mark.parametrize(
    "cell",
    [
        4.5,
        "4.5",
        "4,5",
        " 4.50 ",
        "4.5/5",
        "4.5 out of 5 stars",
        "４.５",
        "4.5e0",
        "9/10",
        "90%",
        "4,5 von 5 Sternen",
    ],
)
def test_spellings(cell):
    assert Scale(0, 5).read(cell) == 4.5


@pytest.mark.parametrize(
    "cell", [None, "", "good", "nan", float("inf"), "#N/A", "4-5", "1e999", True, "3 May"]
)
def test_things_that_are_not_ratings_among_numbers(cell):
    assert Scale(0, 5).read(cell) is None


@pytest.mark.parametrize(
    ("cells", "column", "expected"),
    [
        ([1] * 97 + [5] * 3, "score", (5, "-+")),
        ([1] * 97 + [10] * 3, "score", (10, "-+")),
        ([1, 4, 5, 5, 15], "score", (5, "-++!")),
        ([1] * 50, "Stars", (5, "-")),
        (["★☆☆☆☆"] * 50, "x", (5, "-")),
        ([1] * 97 + [0] * 3, "liked", (1, "+-")),
        (["2/10", "4/10"], "x", (10, "--")),
        (["4/5", "4/10", "5/5"], "x", (5, "+-+")),
        ([2, 4], "Score (1-10)", (10, "--")),
        ([1, 2, 3, 4, 5] * 20 + [6, 8, 10], "x", (5, "--=++!!!")),
        ([1, 2, 3, 4, 5, 6, 7] * 9, "x", (7, "---=+++")),
        ([4, 5, 6, 7, 10], "x", (10, "-==++")),
        ([0, 6, 7, 8, 9], "How likely are you to recommend us?", (10, "--==+")),
        ([1, 5], "NPS", (10, "--")),
        (["0 - Not at all likely", 6, "10 - Extremely likely"], "recommend", (10, "--+")),
        (["1 - Excellent", "3 - Fair", "5 - Poor"], "x", (5, "+=-")),
        (
            ["Very satisfied", "Somewhat dissatisfied", "Neither satisfied nor dissatisfied", "N/A"],
            "x",
            (5, "+-=?"),
        ),
        (["Strongly Disagree", "Disagree", "Neutral", "Agree", "Strongly agree"], "x", (5, "--=++")),
        (
            ["Not at all likely", "Not so likely", "Extremely likely", "Very poor", "Excellent"],
            "x",
            (5, "--+-+"),
        ),
        (
            [f"{degree} happy" for degree in ("Not at all", "Slightly", "Moderately", "Very", "Extremely")],
            "x",
            (5, "--=++"),
        ),
        (["Somewhat disagree", "Neutral", "Somewhat agree", "Agree", "Strongly agree"], "x", (5, "-=+++")),
        (["Very poor", 2, 3, 4, 5, 6, "Very good"], "x", (7, "---=+++")),
        (["Not at all likely0", 8, "Extremely likely10"], "NPS", (10, "-=+")),
        ([1, 2, 5], "Rate us (1 = best, 5 = worst)", (5, "++-")),
        ([4, 10], "Note /20", (20, "--")),
        ([-2, 0, 2], "x", (2, "-=+")),
        (["yes", "No", "Maybe"], "x", (1, "+-=")),
        ([True, False], "x", (1, "+-")),
        ([4, "4,5", "good"], "x", (5, "++?")),
    ],
)
def test_the_scale_is_found(cells, column, expected):
    assert read(cells, column) == expected


@pytest.mark.parametrize(
    "cells",
    [
        [1] * 40,
        [10, 40, 50] * 9,
        [1, 2, 3, 4, 5, 6] * 9,
        [8, 12, 15, 19] * 9,
        [4, 5, 5] * 30 + [7, 8, 9, 10] * 4,
    ],
)
def test_a_doubtful_scale_is_asked_for(cells):
    with pytest.raises(ValueError, match="give --rating-scale"):
        read(cells, "score")


@pytest.mark.parametrize(
    ("cells", "given", "expected"),
    [
        ([1], "0-1", (1, "+")),
        ([0, 1, 4, 7], "1-5", (5, "!-+!")),
        ([1, 4, 9], "10", (10, "--+")),
        ([1, 6], "6-1", (6, "+-")),
        ([6, 8, 9], "NPS", (10, "-=+")),
        (["Agree", "Disagree"], "1-5", (5, "+-")),
        (["mau", "Médio", "bom", "x"], "Mau, médio, Bom", (3, "-=+?")),
    ],
)
def test_the_users_scale_settles_it(cells, given, expected):
    assert read(cells, given=given) == expected


@pytest.mark.parametrize("given", ["", "five", "3-3", "a,a", "0"])
def test_a_scale_that_cannot_be_read(given):
    with pytest.raises(ValueError, match="takes a range"):
        read([1], given=given)
