import json
import pickle
import random
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from reference import shop
from reference.awkward import awkward_texts
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import normalized_mutual_info_score

import mcx
from mcx.themes import model as module
from mcx.themes.frame import as_frame

LABELS, TEXTS = zip(
    *[
        (label, f"{text} {when}")
        for label, texts in shop.PROBLEMS.items()
        for text in texts
        for when in shop.CIRCUMSTANCES
    ],
    strict=True,
)
FRAME = {"Pay": ["salary", "bonus"], "Bosses": ["my manager never listens, and shouts"], "Hours": []}


@pytest.fixture(scope="module")
def fitted():
    return mcx.ThemeModel(n_themes=5).fit(TEXTS)


def test_a_given_number_of_themes(fitted):
    assert len({info.name for info in fitted.themes_}) == 5
    assert normalized_mutual_info_score(LABELS, fitted.predict(TEXTS)) > 0.9
    assert fitted.predict(["", "Wonderful!", "on Tuesday in Paris"]) == [None] * 3


def test_the_data_decide_the_number():
    found = mcx.ThemeModel().fit_predict(TEXTS)
    assert 5 <= len(set(found)) <= 8
    assert len(set(zip(found, LABELS, strict=True))) == len(set(found))  # no theme mixes two problems


def test_a_frame_matches_by_meaning_and_by_words_and_allows_several():
    texts = [
        "The wages are too low",
        "Supervisors yell at us",
        "Long shifts and overtime",
        "Bad salary and bad hours",
        "Purple giraffes",
    ]
    model = mcx.ThemeModel(frame=FRAME, n_themes=0).fit(texts)
    assert [sorted(names) for names in model.predict_all(texts)] == [
        ["Pay"],
        ["Bosses"],
        ["Hours"],
        ["Hours", "Pay"],
        [],
    ]
    assert [info.name for info in model.themes_] == list(FRAME)


@pytest.mark.parametrize("n_themes", [None, 4])
def test_further_themes_are_discovered_beside_a_frame(n_themes):
    found = mcx.ThemeModel(n_themes, ["Late delivery"]).fit_predict(TEXTS)
    assert {name for name, label in zip(found, LABELS, strict=True) if label == "late"} == {"Late delivery"}
    assert (
        len(
            {name for name, label in zip(found, LABELS, strict=True) if label != "late"}
            - {"Late delivery", None}
        )
        >= 4
    )


def test_a_large_topic_beside_a_frames_theme_is_still_discovered():
    reviews = pd.read_csv(Path(__file__).parents[2] / "examples/reviews.csv")["review"]
    frame = {"Build quality": ["flimsy", "the handle came off after a week"]}
    strengths = mcx.analyze(reviews, opinions=False, themes=frame).themes().ranked("praise")
    assert any("price" in theme.name for theme in strengths)


def test_jargon_is_learned_from_the_words_that_occur_with_it():
    rng = random.Random(0)
    jargon = {"refund": "zorvex", "crash": "quimble"}
    texts = [
        f"{text} {jargon.get(label, '') if rng.random() < 0.5 else ''}"
        for label, text in zip(LABELS, TEXTS, strict=True)
    ]
    model = mcx.ThemeModel(n_themes=5).fit(texts)
    assert model.predict(["zorvex", "quimble"]) == model.predict(["I want my refund", "It crashes"])


def test_threads_batches_and_storing_change_nothing(fitted, monkeypatch, tmp_path):
    texts = [*TEXTS, *awkward_texts(0)]
    expected = fitted.predict_all(texts)
    fitted.save(tmp_path / "themes.mcx")
    monkeypatch.setattr(module, "BLOCK_CHARACTERS", 900)
    refitted = clone(fitted).set_params(n_jobs=3).fit(TEXTS)
    for other in (mcx.load(tmp_path / "themes.mcx"), pickle.loads(pickle.dumps(fitted)), refitted):
        assert (other.predict_all(texts), other.themes_) == (expected, fitted.themes_)


@pytest.mark.parametrize(
    ("texts", "reason"),
    [
        (TEXTS[:10], "takes 50 texts or more, and there are 10"),
        ([], "there are 0"),
        ([f"Die Lieferung Nummer {n} kam leider viel zu spät bei uns an" for n in range(99)], "not English"),
        (["Great!", "Awful", "?"] * 30, "too few of the statements are alike"),
    ],
)
def test_it_says_why_it_invents_no_themes(texts, reason):
    with pytest.warns(mcx.DataWarning, match=reason):
        model = mcx.ThemeModel().fit(texts)
    assert (model.themes_, model.predict(TEXTS[:2])) == ([], [None, None])


@pytest.mark.filterwarnings("ignore::mcx.DataWarning")
@pytest.mark.parametrize("n_themes", [None, 0, 1, 3, 500])
@pytest.mark.parametrize("texts", [[], [""], ["late parcel"] * 60, awkward_texts(1)], ids=range(4))
def test_degenerate_input(texts, n_themes):
    model = mcx.ThemeModel(n_themes, {"Post": ["the", "😍 é"]}).fit(texts)
    names = [info.name for info in model.themes_]
    assert len(set(names)) == len(names)
    assert set(model.predict([*texts, "slow post"])) <= {*names, None}


@pytest.mark.parametrize(
    ("params", "error", "message"),
    [
        ({"n_themes": -1}, ValueError, "n_themes must be"),
        ({"n_themes": 0}, ValueError, "there is no frame"),
        ({"frame": {"Pay": [7]}}, TypeError, "'Pay' holds 7"),
        ({"frame": {}}, ValueError, "from 1 to"),
        ({"frame": "Pay"}, FileNotFoundError, "give a list"),
    ],
)
def test_bad_settings_are_named(params, error, message):
    with pytest.raises(error, match=message):
        mcx.ThemeModel(**params).fit(TEXTS)
    with pytest.raises(NotFittedError):
        mcx.ThemeModel(**params).predict(TEXTS)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("frame.json", "\ufeff" + json.dumps(FRAME)),
        (
            "frame.csv",
            'Theme,Words\nPay,"salary, bonus"\nBosses,"my manager never listens, and shouts"\nHours,\n',
        ),
        ("frame.csv", "Pay;salary\r\n;bonus\r\nBosses;my manager never listens, and shouts\r\nHours;\r\n"),
        (
            "frame.csv",
            'Terms,Theme,Seen\n"salary, bonus",Pay,x\n"my manager never listens, and shouts",Bosses,\n,Hours,\n',
        ),
        ("frame.tsv", "Pay\tsalary\nBosses\tmy manager never listens, and shouts\nPay\tbonus\nHours\t\n"),
    ],
)
def test_a_frame_from_a_file(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    assert as_frame(tmp_path / name) == FRAME


def test_a_frame_from_a_workbook_a_data_frame_or_names_alone(tmp_path):
    rows, book = [(name, "; ".join(words) or None) for name, words in FRAME.items()], openpyxl.Workbook()
    for row in (("Our codes",), ("Code", "Examples"), *rows):
        book.active.append(row)
    book.save(tmp_path / "frame.xlsx")
    assert as_frame(tmp_path / "frame.xlsx") == as_frame(pd.DataFrame(rows)) == FRAME
    (tmp_path / "names.txt").write_text("Pay\n\nLabels\nHours\n")
    assert (
        as_frame(tmp_path / "names.txt")
        == as_frame(("Pay", "Labels", "Hours"))
        == {"Pay": [], "Labels": [], "Hours": []}
    )
    assert as_frame(pd.Series(FRAME)) == FRAME
