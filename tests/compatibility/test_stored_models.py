"""Files that a release wrote must open and answer the same in every later one.

No file here ever changes; release 1.0 itself wrote the pickles in `version1`.
For a new format version or a new kind of model, run this file once to write the files that are lacking.
"""

import contextlib
import copy
import gzip
import json
import pickle
import pickletools
import tempfile
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from reference import shop
from reference.treebank import conllu, reviews

import mcx
from mcx._archive import FORMAT_VERSION, REGISTRY
from mcx._legacy import PICKLED_CLASSES
from mcx.analysis.models import Models
from mcx.sentiment.blend import Blend
from mcx.statements.model import StatementModel
from mcx.statements.network import Network
from mcx.text.pieces import PieceTable
from mcx.text.tokens import tokenize

HERE = Path(__file__).parent
TEXTS = [
    "The fan is quiet.",
    "I bought an ugly lid with the cable.",
    "My zorp came with the motor, and it is awful",
]
COMPLAINTS = ["My parcel was late. No refund!", "The zip broke."]
MATRIX = [[1, 0, 2], [0, 3, 1]]


def answers(model):
    """What a model says about fixed input, as plain values."""
    if isinstance(model, mcx.CRF):
        tokens = [["The", "D"], ["fan", "N"]] if model.templates else [{"word": "The"}, {"word": "fan"}]
        marginals = model.predict_marginals_single(
            np.array(MATRIX, float) if "x0" in model.attributes_ else tokens
        )
        return marginals if "B" in model.classes_ else [list(token.values()) for token in marginals]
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
    if isinstance(model, mcx.ThemeModel):
        return [model.themes_, model.predict_all(TEXTS + COMPLAINTS)]
    if isinstance(model, mcx.Analyzer):
        found = model.analyze(TEXTS + COMPLAINTS)
        return [model.themes_, [(*each[2:5], [point[:5] for point in each.statements]) for each in found]]
    if isinstance(model, mcx.SpacyParser) and not model.universal:  # release 1.0's had no such argument
        return {"model": model.model}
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


def unpickled(name, version=1):
    return pickle.loads(gzip.decompress((HERE / f"version{version}/{name}.pickle.gz").read_bytes()))


PICKLE_ANSWERS = json.loads((HERE / "version1/pickle-answers.json").read_text("utf-8"))


@pytest.mark.parametrize("name", sorted(set(PICKLE_ANSWERS) - {"results"}))
def test_a_pickled_model_answers_as_it_did_and_pickles_again_by_public_names(name):
    model = unpickled(name)
    assert flat(answers(model)) == pytest.approx(flat(PICKLE_ANSWERS[name]), abs=1e-4)
    pickled = pickle.dumps(model)
    named = {
        text for _, text, _ in pickletools.genops(pickled) if isinstance(text, str) and text[:3] == "mcx"
    }
    assert f"mcx:{type(model).__name__}" in named
    assert named <= {f"mcx:{public}" for public in REGISTRY}
    again = pickle.loads(pickled)
    assert flat(answers(again)) == flat(answers(model))
    assert {name for name in vars(model) if name[0] != "_"} == {
        name for name in vars(again) if name[0] != "_"
    }


def test_pickled_results_open_whole():
    results = unpickled("results")
    summary = results["summary"]
    found = results | {
        "analysis": [review[:5] for review in results["analysis"]],
        "review": results["review"][:5],
        "summary": [summary.rows, summary.sentiments, summary.aspects()],
        "annotations": list(results["annotations"]),
    }
    assert flat(found) == flat(PICKLE_ANSWERS["results"])
    assert not results["review"].statements
    assert not results["analysis"][0].statements
    assert results["analysis"].aspects() == results["aspects"]
    assert len(results["analysis"].to_dataframe()) == summary.rows
    assert (summary + summary).rows == 2 * summary.rows


def test_a_pickled_estimator_of_the_crfsuite_layer_opens_whole():
    crf = unpickled("compat-crf", 2)
    assert crf.predict_single([{"word": "The"}, {"word": "fan"}]) == ["B", "I"]
    assert crf.state_features_["word:fan", "I"] == pytest.approx(0.33628, abs=1e-6)
    assert (crf.c2, crf.training_log_.last_iteration["scores"]["B"].f1) == (0.5, 1)


def test_every_class_that_the_first_pickles_name_is_still_there():
    for module, names in PICKLED_CLASSES.items():
        assert all(isinstance(getattr(import_module(f"mcx.{module}"), name), type) for name in names.split())


class Tagger(mcx.CRF):
    def __init__(self, strength=1.0):
        super().__init__(c2=strength)


def test_a_pickle_keeps_what_a_model_file_leaves_out(tmp_path):
    model = Tagger(0.5).fit([[{"word": "The"}, {"word": "fan"}]], [["B", "I"]])
    model.model_filename, model.note = tmp_path / "later.mcx", "mine"
    again = copy.deepcopy(model)  # by the same route, with no need to import this module
    assert (type(again), again.model_filename, again.note) == (Tagger, model.model_filename, "mine")
    assert again.training_log_ == model.training_log_
    assert answers(again) == answers(model)
    assert repr(pickle.loads(pickle.dumps(mcx.Vectorizer(min_df=3)))) == "Vectorizer(min_df=3)"


def small_theme_models(sentiment, extractor):
    """They hold the bundled networks, with only the word pieces that their texts need."""
    texts, frame = shop.reviews(90)[0], {"Noise": ["quiet"]}
    themes = mcx.ThemeModel(3, frame).fit(texts)
    analyzer = mcx.Analyzer(frame, sentiment_model=sentiment, target_model=extractor).fit(texts)
    analyzer = analyzer.update(["The zip broke."], ["request"], ["Zips"])
    whole = analyzer._models.statements
    rows = np.union1d(0, whole.pieces.cut(tokenize(texts + TEXTS + COMPLAINTS).folded[0]).pieces).astype(
        np.int32
    )
    names, *columns = vars(whole.pieces).values()
    pieces = PieceTable(names.take(rows), *(column[rows] for column in columns))
    networks = (
        Network(each.table[rows], each.encoder, each.lstm, each.head)
        for each in (whole.splitter, whole.judge)
    )
    statements = StatementModel(pieces, *networks, np.zeros_like(whole.moments), whole.corrections)

    def shrunk(theme_set):
        lexicon = replace(theme_set.space.lexicon, pieces=pieces, kinds=theme_set.space.lexicon.kinds[rows])
        return replace(theme_set, space=replace(theme_set.space, lexicon=lexicon))

    sentiment, extractor = copy.copy(sentiment), copy.copy(extractor)
    sentiment._blend, extractor._statements = replace(Blend.pretrained(2), statements=statements), statements
    analyzer._models = Models(sentiment, statements, extractor, shrunk(analyzer._models.themes))
    themes._themes = shrunk(themes._themes)
    return {"analyzer": analyzer, "themes": themes}


def small_models():
    Path("made-up.conllu").write_text(conllu(30))
    parser, (texts, opinions) = mcx.Parser().fit("made-up.conllu"), reviews(400)
    labelled = [(text, each[0].polarity) for text, each in zip(texts, opinions, strict=True) if each]
    labelled, target = list(zip(*labelled, strict=True)), reviews(150, seed=1)[0]
    sentiment = mcx.SentimentClassifier().fit(*labelled)
    rows = [[["The", "D"], ["fan", "N"]], [["a", "D"], ["lid", "N"]]]
    extractor = mcx.TargetExtractor(parser=parser, sentiment=sentiment).fit(texts, opinions, target)
    return {
        **small_theme_models(sentiment, extractor),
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
        "targets": extractor,
        "targets-paper": mcx.TargetExtractor("paper", parser).fit(texts, opinions),
    }


if __name__ == "__main__":
    folder = HERE.resolve() / f"version{FORMAT_VERSION}"
    folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        models = small_models()
    path = folder / "answers.json"
    known = json.loads(path.read_bytes()) if path.exists() else {}
    for name in sorted(set(models) - set(known)):
        models[name].save(folder / f"{name}.mcx")
        known[name] = answers(models[name])
    lines = [f"{json.dumps(name)}: {json.dumps(each)}" for name, each in known.items()]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
