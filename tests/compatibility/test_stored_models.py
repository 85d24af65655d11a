"""Files that a release wrote must open and answer the same in every later one.

The folders here never change. For a new format version, run this file once to write a new folder.
"""

import contextlib
import json
import tempfile
from pathlib import Path

import numpy as np
import pytest
from reference.treebank import conllu, reviews

import mcx
from mcx._archive import FORMAT_VERSION, REGISTRY

HERE = Path(__file__).parent
TEXTS = [
    "The fan is quiet.",
    "I bought an ugly lid with the cable.",
    "My zorp came with the motor, and it is awful",
]
MATRIX = [[1, 0, 2], [0, 3, 1]]


def answers(model):
    """What a model says about fixed input, as plain values."""
    if isinstance(model, mcx.CRF):
        tokens = [["The", "D"], ["fan", "N"]] if model.templates else [{"word": "The"}, {"word": "fan"}]
        return model.predict_marginals_single(tokens)
    if isinstance(model, mcx.MarkovChainClassifier):
        return model.predict_proba(MATRIX).tolist()
    if isinstance(model, mcx.TermSelector):
        return model.get_support().tolist()
    if isinstance(model, mcx.Vectorizer):
        return [model.vocabulary_, model.transform(TEXTS).toarray().tolist()]
    if isinstance(model, mcx.SentimentClassifier):
        return [
            model.predict(TEXTS).tolist(),
            model.predict_proba(TEXTS).tolist(),
            model.target_prior_.tolist(),
        ]
    if isinstance(model, mcx.TargetExtractor):
        return model.predict(TEXTS)
    return list(model.parse(TEXTS)) if isinstance(model, mcx.Parser) else model.get_params()


def flat(value):
    if isinstance(value, dict):
        return flat(sorted(value.items()))
    return (
        [leaf for item in value for leaf in [*flat(item), "end"]]
        if isinstance(value, list | tuple)
        else [value]
    )


@pytest.mark.parametrize(
    "path", sorted(HERE.glob("version*/*.mcx")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_a_stored_model_answers_as_it_did(path, tmp_path):
    expected = flat(json.loads(path.with_name("answers.json").read_text("utf-8"))[path.stem])
    model = mcx.load(path)
    assert flat(answers(model)) == pytest.approx(expected, abs=1e-4)
    model.save(tmp_path / "again.mcx")
    assert flat(answers(mcx.load(tmp_path / "again.mcx"))) == flat(answers(model))


def test_every_model_class_has_a_file_of_this_version():
    assert {type(mcx.load(path)).__name__ for path in HERE.glob(f"version{FORMAT_VERSION}/*.mcx")} == set(
        REGISTRY
    )


def small_models():
    Path("made-up.conllu").write_text(conllu(30))
    parser, (texts, opinions) = mcx.Parser().fit("made-up.conllu"), reviews(400)
    labelled = [(text, each[0].polarity) for text, each in zip(texts, opinions, strict=True) if each]
    labelled, target = list(zip(*labelled, strict=True)), reviews(150, seed=1)[0]
    sentiment = mcx.SentimentClassifier().fit(*labelled)
    rows = [[["The", "D"], ["fan", "N"]], [["a", "D"], ["lid", "N"]]]
    return {
        "crf": mcx.CRF().fit([[{"word": word} for word, _ in row] for row in rows], [["B", "I"]] * 2),
        "crf-templates": mcx.CRF(templates=["0[0]", "0[-1]|1[0]"]).fit(rows, [["B", "I"]] * 2),
        "markov": mcx.MarkovChainClassifier(steps=2).fit(np.array(MATRIX), ["a", "b"]),
        "selector": mcx.TermSelector(k=2).fit(np.array(MATRIX), ["a", "b"]),
        "vectorizer": mcx.Vectorizer(stemmer="english").fit(texts[:5]),
        "sentiment": sentiment,
        "sentiment-adapted": sentiment.adapt(target),
        "sentiment-paper": mcx.SentimentClassifier("paper").fit(*labelled),
        "parser": parser,
        "parser-conllu": mcx.ConlluParser("made-up.conllu"),
        "parser-spacy": mcx.SpacyParser(),
        "parser-stanza": mcx.StanzaParser("en", dir="models"),
        "targets": mcx.TargetExtractor(parser=parser, sentiment=sentiment).fit(texts, opinions, target),
        "targets-paper": mcx.TargetExtractor("paper", parser).fit(texts, opinions),
    }


if __name__ == "__main__":
    folder = HERE.resolve() / f"version{FORMAT_VERSION}"
    folder.mkdir()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        models = small_models()
    for name, small in models.items():
        small.save(folder / f"{name}.mcx")
    lines = [f"{json.dumps(name)}: {json.dumps(answers(small))}" for name, small in models.items()]
    (folder / "answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
