"""mcx.compat.sklearn_crfsuite beside the real package."""

import gc
import inspect
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import sklearn_crfsuite as peer
import sklearn_crfsuite.metrics
from reference.tagged import make_corpus
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_predict

from mcx.compat import pycrfsuite
from mcx.compat import sklearn_crfsuite as ours

X, Y = make_corpus(0, 60)
UNSEEN, TRUE = make_corpus(1, 20)
FITTED = "tagger_ classes_ size_ num_attributes_ attributes_ state_features_ transition_features_".split()


def test_the_arguments_and_an_unfitted_model_are_the_same():
    assert list(inspect.signature(ours.CRF).parameters) == list(inspect.signature(peer.CRF).parameters)
    assert ours.CRF().get_params() == peer.CRF().get_params()
    assert [getattr(ours.CRF(), name) for name in [*FITTED, "training_log_"]] == [None] * 8
    with pytest.raises(NotFittedError):
        ours.CRF().predict(X)
    with pytest.raises(ValueError, match="c1"):
        ours.CRF("ap", c1=0.1).fit(X, Y)


def test_the_real_package_reads_its_file_and_gives_the_same_results():
    mine = ours.CRF(c1="0.1", max_iterations=100.0, algorithm="LBFGS").fit(X, Y)
    theirs = peer.CRF(model_filename=mine.modelfile.name)
    for name in FITTED[1:]:
        assert getattr(mine, name) == getattr(theirs, name)
    for sequences in (UNSEEN, [UNSEEN[0]] * 2, []):
        a, b = mine.predict(sequences), theirs.predict(sequences)
        assert (a.dtype, a.shape, a.tolist()) == (b.dtype, b.shape, b.tolist())
        a, b = mine.predict_marginals(sequences), theirs.predict_marginals(sequences)
        assert a.shape == b.shape
        assert ours.utils.flatten(a) == [*map(pytest.approx, ours.utils.flatten(b))]
    assert mine.score(UNSEEN, TRUE) == theirs.score(UNSEEN, TRUE)
    assert mine.predict_marginals_single([]) == []


@pytest.mark.parametrize("name", ours.metrics.__all__)
def test_metrics_agree(name):
    predicted = np.array([[*labels[:-1], "O"] for labels in TRUE], object)
    options = {"average": "macro"} if re.search("_(precision|recall|f1|fbeta)_", name) else {}
    options |= {"beta": 2} if "beta" in name else {}
    mine, theirs = (getattr(each.metrics, name)(TRUE, predicted, **options) for each in (ours, peer))
    assert mine == theirs


def test_it_works_in_searches_and_cross_validation():
    search = GridSearchCV(ours.CRF(), {"c2": [1e4, 0.1]}, scoring=ours.scorers.sequence_accuracy, cv=2).fit(
        X, Y
    )
    assert search.best_params_ == {"c2": 0.1}
    assert [*map(len, cross_val_predict(ours.CRF(), X, Y, cv=2))] == [*map(len, Y)]


def test_a_temporary_file_goes_with_its_model_and_a_pickle_holds_it():
    crf = ours.CRF("pa").fit(X, Y)
    first, expected = Path(crf.modelfile.name), crf.predict(UNSEEN).tolist()
    with pytest.raises(ValueError, match=r"X\[1\]: .* 1 token but 2 labels"):
        crf.fit([[["a"]]] * 2, [["x"], ["x", "y"]])
    with pytest.raises(ValueError, match="nothing to train on"):
        crf.fit([[]], [[]])
    pickled = pickle.dumps(crf)
    second = Path(crf.fit(X[:5], Y[:5]).modelfile.name)
    del crf
    gc.collect()
    assert not first.exists()
    assert not second.exists()
    assert pickle.loads(pickled).predict(UNSEEN).tolist() == expected


def test_the_log_is_printed_by_the_chosen_trainer(capsys):
    ours.CRF(max_iterations=2, verbose=True).fit(X, Y, UNSEEN, TRUE)
    assert re.search(
        r"Iter 2 .* active=\d+ .* F1=.*\n(.*\n)+\| B-café .*\n(.*\n)+Storing", capsys.readouterr().out
    )
    ours.CRF(max_iterations=2, verbose=True, trainer_cls=pycrfsuite.Trainer).fit(X, Y)
    assert "***** Iteration #2 *****" in capsys.readouterr().out


ALIASED = """
import pickle, sys
import mcx.compat
mcx.compat.install()
import pycrfsuite, sklearn_crfsuite
crf, X = pickle.load(sys.stdin.buffer)
assert isinstance(crf.tagger_, pycrfsuite.Tagger) and isinstance(crf, sklearn_crfsuite.CRF)
assert type(crf).__module__ == "mcx.compat.sklearn_crfsuite.estimator"  # so that it pickles as ours
print(crf.predict(X).tolist(), len(crf.training_log_.iterations))
"""


def test_a_pickle_of_the_real_package_opens_under_an_alias():
    crf = peer.CRF(max_iterations=5).fit(X, Y, UNSEEN, TRUE)
    shown = subprocess.check_output(
        [sys.executable, "-X", "utf8", "-c", ALIASED], input=pickle.dumps((crf, UNSEEN))
    )
    assert shown.decode().strip() == f"{crf.predict(UNSEEN).tolist()} 5"
