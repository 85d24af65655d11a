"""Themes through the whole pipeline, on made-up reviews with planted problems."""

import pickle

import pytest
from reference import shop

import mcx
from mcx.analysis import batches

TEXTS, PLANTED = shop.reviews(1000)
LATER = shop.reviews(300, seed=1)[0]


@pytest.fixture(scope="module")
def analyzer():
    return mcx.Analyzer(opinions=False).fit(TEXTS)


@pytest.fixture(scope="module")
def result(analyzer):
    return analyzer.analyze(TEXTS)


def theme_of(analyzer, text):
    return analyzer.analyze([text])[0].themes


def test_each_planted_problem_is_one_theme_with_its_reviews(result):
    ranked = result.themes().ranked("complaint")
    for rows in PLANTED.values():
        theme = max(ranked, key=lambda theme, rows=rows: len(set(theme.rows()) & set(rows)))
        found = set(theme.rows("complaint"))
        assert len(found & set(rows)) >= 0.85 * max(len(found), len(rows)), theme
        assert any(theme.name in TEXTS[row].lower() for row in rows)
        assert not {"shop", "monday", "chicago", "iphone"} & {*theme.name.split(), *theme.terms}
    assert len(PLANTED) <= len(ranked) <= len(PLANTED) + 1


def test_counts_and_rows_equal_a_plain_count(result):
    themes, statements = (
        result.themes(),
        [(review.row, each) for review in result for each in review.statements],
    )
    for theme in [*themes, *themes.ranked(broader=True)]:
        names = {each.name for each in (theme, *theme.narrower)}
        for kind in (None, "complaint", "praise"):
            rows = sorted(
                {row for row, each in statements if names & set(each.themes) and kind in (None, each.kind)}
            )
            assert (theme.rows(kind), theme.count(kind), theme.share(kind)) == (
                rows,
                len(rows),
                len(rows) / 1000,
            )
    assert not any(each.themes for _, each in statements if each.general)
    specific = [not each.themes for _, each in statements if each.kind == "praise" and not each.general]
    assert themes.unthemed("praise") == sum(specific) / len(specific)
    assert (
        themes.to_dataframe().set_index("name").loc[themes[0].name, "reviews"]
        == themes[themes[0].name].count()
    )
    assert result.to_dataframe()["themes"].tolist() == [review.themes for review in result]
    assert themes[0].name in themes._repr_html_()
    with pytest.raises(ValueError, match="kind must be one of"):
        themes.ranked("complaints")


def test_every_route_gives_the_same_themes(analyzer, result, monkeypatch, tmp_path):
    monkeypatch.setattr(batches, "BATCH_ROWS", 77)
    analyzer.save(tmp_path / "analyzer.mcx")
    for other in (mcx.load(tmp_path / "analyzer.mcx"), pickle.loads(pickle.dumps(analyzer))):
        assert other.analyze(TEXTS) == result
    assert mcx.analyze(TEXTS, n_jobs=1, opinions=False) == result
    for stream in (mcx.iter_analyze(iter(TEXTS), n_jobs=3, opinions=False), analyzer.iter_analyze(TEXTS)):
        assert list(stream) == list(result)
        assert stream.themes() == result.themes()


def test_separate_runs_add_up(analyzer, result):
    later, together = analyzer.analyze(LATER), analyzer.analyze(TEXTS + LATER)
    assert result + later == together
    assert result.themes() + later.themes() == (result + later).themes() == together.themes()
    streams = [analyzer.iter_analyze(texts) for texts in (TEXTS, LATER)]
    assert [len(list(stream)) for stream in streams] == [1000, 300]
    assert (streams[0]._summarizer.summary() + streams[1]._summarizer.summary()).themes() == together.themes()


def test_renaming_merging_and_dropping(analyzer, result):
    before = result.themes()
    first, second, third, fourth = (theme.name for theme in before.ranked("complaint")[:4])
    edited = (
        analyzer.rename_themes({first: "Late"}).merge_themes([second, third], "Service").drop_themes([fourth])
    )
    after = edited.analyze(TEXTS).themes()
    assert after["Late"].rows() == before[first].rows()
    assert after["Service"].rows() == sorted({*before[second].rows(), *before[third].rows()})
    assert not any(name in after for name in (first, second, third, fourth))
    assert after.unthemed("complaint") > before.unthemed("complaint")
    assert analyzer.analyze(TEXTS) == result
    with pytest.raises(ValueError, match="is taken"):
        analyzer.rename_themes({first: second})
    with pytest.raises(ValueError, match=f"did you mean '{first}'"):
        analyzer.drop_themes([first + "x"])


def test_a_frame_and_what_it_leaves():
    themes = mcx.analyze(TEXTS, opinions=False, themes={"Shipping": ["parcel"], "Prices": []}).themes()
    assert len(set(themes["Shipping"].rows("complaint")) & set(PLANTED["late"])) > 0.9 * len(PLANTED["late"])
    assert themes["Prices"].count("praise") > 100
    assert [theme.name for theme in themes.ranked("complaint") if "late" in theme.terms] == ["Shipping"]
    assert any("refund" in theme.name for theme in themes)


def test_a_fitted_theme_model_gives_exactly_its_themes():
    model = mcx.ThemeModel(n_themes=0, frame=["Refunds", "Passwords"]).fit(["no refund", "bad password"])
    assert {theme.name for theme in mcx.analyze(TEXTS, opinions=False, themes=model).themes()} == {
        "Refunds",
        "Passwords",
    }


def test_boilerplate_and_copies_make_no_theme():
    footer = "The voucher for this offer has expired and cannot be redeemed."
    copied = "The zip on my suitcase snapped off and the wheels jammed at once."
    texts = [f"{text} My street has number {row} on its sign. {footer}" for row, text in enumerate(TEXTS)] + [
        copied
    ] * 99
    terms = {term for theme in mcx.analyze(texts, opinions=False).themes() for term in theme.terms}
    assert "refund" in terms
    assert not terms & {"voucher", "expired", "zip", "wheels"}


@pytest.mark.parametrize(
    ("texts", "options", "reason"), [(TEXTS[:20], {}, "takes 50"), (TEXTS, {"adapt": False}, "is off")]
)
def test_no_themes_are_invented(texts, options, reason):
    with pytest.warns(mcx.DataWarning, match=reason):
        assert list(mcx.analyze(texts, opinions=False, **options).themes()) == []


def test_corrected_themes_are_learned_and_the_rest_is_kept(analyzer, result, tmp_path):
    (late,), (crash,) = theme_of(analyzer, "The parcel was late."), theme_of(analyzer, "The app crashes.")
    texts = [
        "The zip broke.",
        "The zipper snapped off.",
        "The van never showed up.",
        "A rude employee hung up on me.",
    ]
    updated = analyzer.update(texts[:2], themes=["Zips", "Zips"]).update(texts[2:], themes=[late, ""])
    updated.save(tmp_path / "updated.mcx")
    for each in (updated, mcx.load(tmp_path / "updated.mcx")):
        assert [theme_of(each, text) for text in texts] == [["Zips"], ["Zips"], [late], []]
        assert theme_of(each, "My zipper is broken.") == ["Zips"]
        assert each.analyze(TEXTS).themes()[crash] == result.themes()[crash]
    assert theme_of(updated.update(texts[:1], themes=[crash]), texts[0]) == [crash]


def test_corrected_kinds_are_learned_and_the_rest_is_kept(analyzer, result, tmp_path):
    things = "lid box cable handle strap case base".split()
    texts = [f"The {thing} is made of zorbium." for thing in things]

    def kinds(model):
        return [review.statements[0].kind for review in model.analyze(texts)]

    assert "complaint" not in kinds(analyzer)
    updated = analyzer.update(texts[:5], kinds=["complaint"] * 5).update(
        ["It came in a box."], ["request"], [None]
    )
    updated.save(tmp_path / "updated.mcx")
    for each in (updated, mcx.load(tmp_path / "updated.mcx")):
        assert kinds(each) == ["complaint"] * 7
        assert each.analyze(["it came in a box"])[0].statements[0].kind == "request"
    before, after = (each.to_dataframe(statements=True)["kind"] for each in (result, updated.analyze(TEXTS)))
    assert (before == after).mean() > 0.98


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "nothing to learn"),
        ({"kinds": ["bad"]}, r"kinds\[0\] is 'bad'"),
        ({"themes": ["a", "b"]}, "1 texts but 2 themes"),
    ],
)
def test_bad_corrections_are_named(analyzer, arguments, message):
    with pytest.raises(ValueError, match=message):
        analyzer.update(["It broke."], **arguments)


def test_a_flood_of_one_review_does_not_swell_a_theme():
    flood = ["I cannot reset my password, and so I have no way to see any of my orders."] * 300
    themes = mcx.analyze(TEXTS + flood, opinions=False).themes()
    assert [max(theme.rows()) < len(TEXTS) for theme in themes if "password" in theme.terms] == [True]


def test_one_correction_leaves_the_rest_of_its_theme_and_reaches_a_general_verdict(analyzer, result):
    (late,), texts = (
        theme_of(analyzer, "The parcel was late."),
        ["My late parcel was soaked.", "Never again."],
    )
    updated = analyzer.update(texts, themes=["", "Lost customers"])
    assert [theme_of(updated, text) for text in texts] == [[], ["Lost customers"]]
    assert updated.analyze(TEXTS).themes()[late].count() > 0.85 * result.themes()[late].count()
