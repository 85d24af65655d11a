"""scikit-learn's metadata routing."""

import pickle

import pytest
import sklearn
from reference.reviews import made_up
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import mcx


@pytest.fixture(autouse=True)
def routing():
    with sklearn.config_context(enable_metadata_routing=True):
        yield


def test_target_texts_reach_a_classifier_in_a_search():
    (texts, labels), (target, _) = made_up("books", 200), made_up("fans", 150)
    asking = mcx.SentimentClassifier().set_fit_request(X_target=True)
    search = GridSearchCV(pickle.loads(pickle.dumps(asking)), {"n_jobs": [1]}, cv=2)
    expected = mcx.SentimentClassifier().fit(texts, labels, X_target=target).predict_proba(target)
    assert (search.fit(texts, labels, X_target=target).predict_proba(target) == expected).all()
    with pytest.raises(ValueError, match="X_target"):
        GridSearchCV(mcx.SentimentClassifier(), {}, cv=2).fit(texts, labels, X_target=target)


def test_an_argument_may_go_by_another_name_through_a_pipeline():
    X, y = [[["a"]]] * 2, [["x"], ["y"]]
    pipeline = clone(make_pipeline(mcx.CRF().set_fit_request(sample_weight="trust")))
    assert [pipeline.fit(X, y, trust=trust).predict(X)[0] for trust in ([1, 9], [9, 1])] == [["y"], ["x"]]


def test_an_unknown_request_is_named():
    with pytest.raises(TypeError, match=r"no 'X_target' .* 'sample_weight'"):
        mcx.CRF().set_fit_request(X_target=True)
