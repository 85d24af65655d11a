"""The five features and the baseline, on trees and answers that were worked out from the definitions."""

import numpy as np
import pytest
from reference.treebank import ADJECTIVES, reviews

import mcx
from mcx.crf.templates import string_keys
from mcx.datasets.conllu import Tree
from mcx.evaluation import opinion_scores
from mcx.syntax.base import annotations_of
from mcx.targets.baseline import ZhuangBaseline
from mcx.targets.marks import Marks
from mcx.targets.paper import feature_columns


def tree(text):
    words, tags, heads, relations = zip(*(token.split("/") for token in text.split()), strict=True)
    return Tree(list(words), list(tags), [int(head) for head in heads], list(relations))


KETTLE = tree(
    "The/DET/1/det lid/NOUN/8/nsubj of/ADP/5/case the/DET/5/det new/ADJ/5/amod kettle/NOUN/1/nmod "
    "is/AUX/8/cop too/ADV/8/advmod loose/ADJ/-1/root"
)
BOXED = tree("It/PRON/1/nsubj came/VERB/-1/root boxed/ADJ/1/xcomp")
SYNTAX = annotations_of([KETTLE, BOXED])
WORDS = KETTLE.words + BOXED.words
TOO_LOOSE, NEW = [7, 9], [4, 5]


def true_of(feature, *expressions):
    column = feature_columns(SYNTAX, np.array(expressions))[feature]
    return [word for word, value in zip(WORDS, column, strict=True) if value == 2]


def test_tk_is_the_string():
    assert feature_columns(SYNTAX, np.array([NEW]))["tk"].tolist() == string_keys(WORDS).tolist()


def test_pos_is_the_tag():
    assert (
        feature_columns(SYNTAX, np.array([NEW]))["pos"][:].tolist()
        == string_keys(KETTLE.tags + BOXED.tags).tolist()
    )


def test_dln_is_one_arc_in_either_direction():
    assert true_of("dLn", TOO_LOOSE) == ["lid", "is"]
    assert true_of("dLn", NEW) == ["kettle"]


def test_wds_is_the_nearest_noun_phrase_of_the_sentence():
    assert true_of("wDs", TOO_LOOSE) == ["the", "new", "kettle"]  # "It" is nearer, but in the next sentence
    assert true_of("wDs", [11, 12]) == ["It"]


def test_ssn_is_the_whole_sentence():
    assert true_of("sSn", NEW) == KETTLE.words


def test_the_baseline_needs_a_known_word_and_a_known_path():
    pattern = "{}/NOUN/1/compound {}/NOUN/3/{} is/AUX/3/cop {}/ADJ/-1/root"
    training = annotations_of([tree(pattern.format("battery", "life", "nsubj", "long"))])
    baseline = ZhuangBaseline.fit(training, Marks.of([(0, 0, 2, 3, 4, -1)]))
    cases = [("Battery", "life", "nsubj"), ("shelf", "life", "nsubj"), ("battery", "life", "obl")]
    syntax = annotations_of([tree(pattern.format(*case, "short")) for case in cases])
    assert baseline.extract(syntax, np.array([[3, 4], [7, 8], [11, 12]])).tolist() == [[0, 2], [5, 6]]


@pytest.mark.parametrize("features", ["paper", ("pos", "dLn", "wDs", "sSn")])
def test_given_expressions(features, tmp_path):
    mcx.TargetExtractor(features).fit(*reviews(200)).save(tmp_path / "paper.mcx")
    texts, opinions = reviews(50, seed=1)
    found = mcx.load(tmp_path / "paper.mcx").predict(
        texts, [[o.expression for o in each] for each in opinions]
    )
    assert opinion_scores(opinions, found).f1 > 0.8
    for each, gold in zip(found, opinions, strict=True):
        assert all(o.expression == gold[0].expression and 0 < o.confidence <= 1 for o in each)


@pytest.mark.parametrize("lexicon", [None, [word.upper() for word in ADJECTIVES]])
def test_a_lexicon_stands_in_for_expressions(lexicon):
    model = mcx.TargetExtractor(("sSn", "pos"), lexicon=lexicon).fit(*reviews(200))
    judged, plain = model.predict(["The lid is ugly.", "The lid is here."])
    assert [opinion[:2] for opinion in judged] == [((4, 7), (11, 15))]
    assert plain == []
