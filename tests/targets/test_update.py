import json
import pickle

import pytest
from reference.treebank import reviews

import mcx
from mcx import Opinion, Span
from mcx.cli.main import main
from mcx.datasets import read_opinions
from mcx.evaluation import opinion_scores

# Jargon that no model knows: a "flange" that is "munted" is bad.
FRAMES = [
    "The flange is munted.",
    "Our flange was munted on arrival.",
    "That flange looks munted.",
    "A munted flange.",
]
CORRECTED = [
    [Opinion(*(Span(text.index(word), text.index(word) + 6) for word in ("flange", "munted")), "negative")]
    for text in FRAMES
]
NEW = ["My flange came munted."]


def triplets(model, texts):
    return [[opinion[:3] for opinion in each] for each in model.predict(texts)]


def test_the_bundled_extractor_learns_a_correction_and_keeps_it(tmp_path):
    bundled = mcx.TargetExtractor.pretrained()
    before, expected = triplets(bundled, NEW), [[((3, 9), (15, 21), "negative")]]
    updated = bundled.update(FRAMES, CORRECTED)
    assert triplets(updated, NEW) == expected != before == triplets(bundled, NEW)
    updated.update(["The lid is fine."], [[]]).save(tmp_path / "twice.mcx")
    assert triplets(mcx.load(tmp_path / "twice.mcx"), NEW) == expected
    assert pickle.loads(pickle.dumps(updated)).predict(NEW) == updated.predict(NEW)


@pytest.mark.parametrize("features", ["rich", "paper"])
def test_a_fitted_extractor_learns_and_forgets_nothing(features):
    model, texts = mcx.TargetExtractor(features).fit(*reviews(300)), reviews(40, seed=1)[0]
    updated = model.update(FRAMES * 3, CORRECTED * 3)
    given = [[opinion.expression for opinion in each] for each in CORRECTED]
    assert opinion_scores(CORRECTED, updated.predict(FRAMES, given)).f1 == 1
    assert opinion_scores(model.predict(texts), updated.predict(texts)).f1 > 0.97
    with pytest.raises(ValueError, match="nothing to learn"):
        model.update([" "], [[]])


@pytest.mark.filterwarnings("ignore::mcx.DataWarning")
def test_fifty_hotel_sentences_help_hotels_and_spare_shopping(data):
    bundled, (texts, opinions) = (
        mcx.TargetExtractor.pretrained(),
        read_opinions(data / "opener_en/train.json"),
    )
    updated = bundled.update(texts[:50], opinions[:50])
    corpora = (texts[900:], opinions[900:]), read_opinions(data / "dmaste/home/test.txt")
    hotels, shopping = (
        opinion_scores(gold, updated.predict(own)).f1 - opinion_scores(gold, bundled.predict(own)).f1
        for own, gold in corpora
    )
    assert hotels > 0.015
    assert shopping > -0.02


def test_the_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    opinion = {"target": "flange", "expression": "munted", "polarity": "negative"}
    (tmp_path / "a.jsonl").write_text(
        "\n".join(json.dumps({"text": text, "opinions": [opinion]}) for text in FRAMES)
    )
    main("train targets a.jsonl --model bundled -o b.mcx".split())
    assert mcx.load("b.mcx").predict(NEW) == mcx.TargetExtractor.pretrained().update(
        FRAMES, CORRECTED
    ).predict(NEW)
    with pytest.raises(SystemExit):
        main("train targets a.jsonl --model b.mcx --parser none -o c.mcx".split())
    assert "keeps its own" in capsys.readouterr().err
