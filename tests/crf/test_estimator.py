import pickle
import weakref
from itertools import pairwise, product

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV, LeaveOneOut, cross_val_predict

import mcx
from mcx._ext.tables import StringTable
from mcx.crf.encoders import ItemEncoder
from mcx.crf.labels import MAX_LABELS, chunks
from mcx.crf.model import Model
from mcx.crf.weights import Weights
from mcx.evaluation import flat_f1_score

ONE = [{"a": 1}]


def is_bio(labels):
    return all(not b.startswith("I") or a[1:] == b[1:] for a, b in pairwise(["O", *labels]))


@pytest.fixture(scope="module")
def enumerated(fitted, unseen):
    """A sequence, and the probability of each of its labellings."""
    sequence = next(sequence for sequence in unseen[0] if len(sequence) == 4)
    paths = list(product(fitted.classes_, repeat=4))
    return sequence, dict(
        zip(paths, fitted.sequence_probability([sequence] * len(paths), paths), strict=True)
    )


def test_it_works_under_clone_grid_search_and_pickle(corpus, fitted):
    assert clone(fitted).get_params() == fitted.get_params()
    with pytest.raises(NotFittedError):
        clone(fitted).predict(corpus[0])
    for scoring in (None, make_scorer(flat_f1_score, average="weighted")):
        search = GridSearchCV(mcx.CRF(), {"c1": [1e4, 0.1]}, cv=2, scoring=scoring).fit(*corpus)
        assert search.best_params_ == {"c1": 0.1}
    assert pickle.loads(pickle.dumps(fitted)).predict_marginals(corpus[0]) == fitted.predict_marginals(
        corpus[0]
    )


def test_a_saved_model_is_the_same(corpus, fitted, tmp_path):
    fitted.save(tmp_path / "model")
    loaded = mcx.load(tmp_path / "model")
    assert (loaded.get_params(), loaded.objective_) == (fitted.get_params(), fitted.objective_)
    assert loaded.predict_marginals(corpus[0]) == fitted.predict_marginals(corpus[0])
    assert fitted.size_ == (tmp_path / "model").stat().st_size


def test_model_filename_is_written_and_read(corpus, tmp_path):
    with pytest.raises(NotFittedError, match="there is no file"):
        mcx.CRF(model_filename=tmp_path / "model").predict([ONE])
    written = mcx.CRF(model_filename=tmp_path / "model").fit(*corpus)
    assert mcx.CRF(model_filename=tmp_path / "model").state_features_ == written.state_features_


def test_nbest_lists_the_most_probable_labellings_in_order(fitted, enumerated):
    sequence, paths = enumerated
    assert sum(paths.values()) == pytest.approx(1)
    ranked = sorted(paths, key=paths.get, reverse=True)
    found, empty = fitted.predict_nbest([sequence, []], 20)
    assert [tuple(labels) for labels, _ in found] == ranked[:20]
    assert [probability for _, probability in found] == pytest.approx([paths[path] for path in ranked[:20]])
    assert empty == [([], 1.0)]
    valid = [path for path in ranked if is_bio(path)]
    assert [tuple(labels) for labels, _ in fitted.predict_nbest([sequence], 10**9, bio=True)[0]] == valid


def test_span_probabilities_sum_the_labellings_that_hold_the_span(fitted, enumerated):
    sequence, paths = enumerated
    expected = sum(p for path, p in paths.items() if path[1:3] == ("B-x", "O"))
    assert fitted.span_probability(sequence, 1, ["B-x", "O"]) == pytest.approx(expected)
    valid = {path: p for path, p in paths.items() if is_bio(path)}
    found, empty = fitted.predict_spans([sequence, []])
    assert [span[:3] for span in found] == chunks(max(valid, key=valid.get)) != empty == []
    for *chunk, probability in found:
        holding = sum(p for path, p in valid.items() if tuple(chunk) in chunks(path))
        assert probability == pytest.approx(holding / sum(valid.values()))


def test_constraints_give_the_best_labelling_that_meets_them(fitted, enumerated):
    sequence, paths = enumerated
    allowed = [None, {"O", "B-x"}, None, "I-café"]
    meeting = {
        path: p
        for path, p in paths.items()
        if is_bio(path) and path[1] in allowed[1] and path[3] == allowed[3]
    }
    assert tuple(fitted.predict_single(sequence, allowed=allowed, bio=True)) == max(meeting, key=meeting.get)
    share = sum(p for path, p in meeting.items() if path[0] == "O") / sum(meeting.values())
    assert fitted.predict_marginals_single(sequence, allowed=allowed, bio=True)[0]["O"] == pytest.approx(
        share
    )
    with pytest.raises(ValueError, match="no labelling of sequence 5000"):
        fitted.predict([ONE] * 5001, allowed=[None] * 5000 + [["I-café"]], bio=True)
    with pytest.raises(ValueError, match="token 0: 'Z' is not one of"):
        fitted.predict_single(ONE, allowed=["Z"])


@pytest.mark.parametrize("algorithm", ["lbfgs", "ap"])
def test_partial_labels_teach_what_they_hold(algorithm):
    X = [[["a"]], [["a"]], [["b"], ["c"]], [["c"]]] * 3
    y = [[{"A", "B"}], [{"A", "C"}], ["B", None], ["C"]] * 3
    crf = mcx.CRF(algorithm).fit(X, y)
    assert crf.predict([[["a"]], [["b"]], [["c"]]]) == [["A"], ["B"], ["C"]]
    assert crf.score(X, y) == 1


def test_the_objective_of_partial_labels_is_their_probability(corpus):
    X, y = corpus[0], [[None, *labels[1:]] for labels in corpus[1]]
    crf = mcx.CRF().fit(X, y)
    penalty = sum(
        w**2 for weights in (crf.state_features_, crf.transition_features_) for w in weights.values()
    )
    assert crf.objective_ == pytest.approx(penalty - crf.sequence_probability(X, y, log=True).sum(), rel=1e-6)


def test_a_sequence_weight_is_a_number_of_copies(corpus):
    counts = np.arange(len(corpus[0])) % 3
    copied = (
        [item for item, count in zip(part, counts, strict=True) for _ in range(count)] for part in corpus
    )
    weighted = mcx.CRF(delta=1e-9).fit(*corpus, sample_weight=counts)
    assert weighted.state_features_ == pytest.approx(
        mcx.CRF(delta=1e-9).fit(*copied).state_features_, abs=2e-3
    )


def test_a_warm_start_resumes_and_takes_new_labels_and_attributes(corpus):
    crf = mcx.CRF(warm_start=True).fit(*corpus)
    cold_iterations, objective = crf.n_iter_, crf.objective_
    assert crf.fit(*corpus).n_iter_ < cold_iterations / 2
    assert crf.objective_ <= objective * (1 + 1e-7)
    X, y = [[["new"]]] * 5 + corpus[0], [["NEW"]] * 5 + corpus[1]
    assert crf.fit(X, y).objective_ == pytest.approx(mcx.CRF().fit(X, y).objective_, rel=1e-4)
    assert crf.predict_single([["new"]]) == ["NEW"]


def test_a_failed_fit_leaves_the_model_as_it_was(corpus):
    crf = mcx.CRF(warm_start=True).fit(*corpus)
    before = crf.attributes_
    with pytest.raises(ValueError, match="sequence 5000"):
        crf.fit([[["new"]]] * 5000 + [[None]], [["O"]] * 5001)
    assert crf.attributes_ == before


def test_a_generator_gives_the_same_model_and_is_not_kept(corpus, fitted):
    class Token(dict):
        pass

    firsts = []

    def sequences():
        for sequence in corpus[0]:
            assert sum(first() is not None for first in firsts) <= 4
            tokens = [Token(token) for token in sequence]
            firsts.append(weakref.ref(tokens[0]))
            yield tokens

    assert clone(fitted).fit(sequences(), iter(corpus[1])).state_features_ == fitted.state_features_


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array, sparse.coo_matrix])
def test_arrays_give_the_model_of_the_same_dicts(convert, tmp_path):
    rng = np.random.default_rng(0)
    arrays = [rng.normal(size=(length, 4)) * (rng.random((length, 4)) < 0.6) for length in [0, 5, 9] * 6]
    y = [array[:, :3].argmax(axis=1).tolist() for array in arrays]
    dicts = [[{f"x{i}": value for i, value in enumerate(row) if value} for row in array] for array in arrays]
    mcx.CRF().fit(map(convert, arrays), y).save(tmp_path / "model")
    crf, expected = mcx.load(tmp_path / "model"), mcx.CRF().fit(dicts, y)
    assert crf.state_features_ == pytest.approx(expected.state_features_, abs=5e-3)
    assert crf.predict([*map(convert, arrays), []]) == [*expected.predict(dicts), []]
    with pytest.raises(ValueError, match=r"sequence 0 has shape \(1, 5\)"):
        crf.predict([convert(np.ones((1, 5)))])
    with pytest.raises(ValueError, match="sequence 0, token 1: column 2 is nan"):
        crf.predict([convert(np.array([[0, 0, 0, 0], [1, 0, np.nan, 0]]))])


@pytest.mark.parametrize("c1", [0, 0.5])
def test_templates_give_the_model_of_the_same_dicts(large_corpus, c1, tmp_path):
    rows = [[(token["word"], token["rare"]) for token in sequence] for sequence in large_corpus[0][:1200]]

    def dicts(sequence):
        words = ["\\-1", *(word for word, _ in sequence), "\\+1", "\\+2"]
        return [
            {"": "", "1": row[1], "0[-1]|0[0]": f"{words[t]}|{row[0]}", "0[2]": words[t + 3]}
            for t, row in enumerate(sequence)
        ]

    y = large_corpus[1][:1200]
    mcx.CRF(c1=c1, templates=["", "1", "0[-1]|0[0]", "0[2]"]).fit(rows, y).save(tmp_path / "model")
    crf, expected = mcx.load(tmp_path / "model"), mcx.CRF(c1=c1).fit(map(dicts, rows), y)
    assert crf.state_features_ == expected.state_features_
    assert crf.predict(rows) == expected.predict(map(dicts, rows))
    with pytest.raises(ValueError, match=r"sequence 1, token 1: .* column 1"):
        crf.predict([[], [("a", "b"), ("a",)]])


def test_templates_name_the_columns_of_dict_rows_and_keep_joined_values_apart():
    X, y = [[{"a": "x|y", "b": "z"}], [{"a": "x", "b": "y|z"}]], [[0], [1]]
    crf = mcx.CRF(templates=["a|b"]).fit(X, y)
    assert (crf.attributes_, crf.predict(X)) == (["a|b:x\\|y|z", "a|b:x|y\\|z"], y)


def test_l1_gives_a_truly_sparse_model(corpus, fitted):
    crf = mcx.CRF(c1=1, c2=0).fit(*corpus)
    assert 0 < len(crf.state_features_) < len(fitted.state_features_) / 4
    assert set(crf.attributes_) == {attribute for attribute, _ in crf.state_features_}


def test_progress_and_held_out_accuracy_are_shown(corpus, unseen, capsys):
    mcx.CRF().fit(*corpus)
    assert capsys.readouterr().out == ""
    crf = mcx.CRF(verbose=True).fit(*corpus, X_dev=unseen[0], y_dev=unseen[1])
    assert capsys.readouterr().out.count("held-out accuracy") == crf.n_iter_
    assert crf.training_log_.last_iteration["item_accuracy_float"] == pytest.approx(crf.score(*unseen))
    assert crf.training_log_.last_iteration["loss"] == crf.objective_


def test_empty_sequences_and_tokens_are_fine_among_others():
    crf = mcx.CRF().fit([[], [{}, {"a": 1}], []], [[], ["x", "y"], []])
    assert crf.predict([[], [{}, {"a": 1}]]) == [[], ["x", "y"]]
    assert (crf.predict([]), crf.predict_single([]), crf.predict_marginals([[]])) == ([], [], [[]])
    assert mcx.CRF().fit([[{}]], [["x"]]).predict_marginals([ONE]) == [[{"x": 1.0}]]


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[], []], [[], []], "no sequence has a token"),
        ([], [], "no sequence has a token"),
        ([ONE, ONE * 2], [["x"], ["x"]], "sequence 1 has 2 tokens but 1 label$"),
        ([ONE] * 6, [["x"]], "6 sequences but 1 label list"),
        ([ONE], [["x"]] * 3, "1 sequence but 3 label lists"),
        ([ONE], None, "y must hold"),
        ([ONE], [[None]], "no token has a label"),
        ([ONE], [[np.nan]], "sequence 0, token 0: nan cannot be a label"),
        ([ONE], [[set()]], "sequence 0, token 0: an empty set"),
        (ONE, [["x"]], "sequence 0 must be a list of tokens"),
        ("text", [["x"]], "X must be a list"),
        ([ONE * 5000], [range(5000)], f"token {MAX_LABELS}: .* more than the {MAX_LABELS}"),
    ],
)
def test_bad_training_data_is_named(X, y, message):
    with pytest.raises(ValueError, match=message):
        mcx.CRF().fit(X, y)


def circular():
    token = {}
    token["self"] = token
    return token


@pytest.mark.parametrize(
    "token",
    [
        {"a": np.nan},
        {"a": -np.inf},
        {"a": 10**400},
        {"a": None},
        {"a": {"b": None}},
        {1: 1},
        [2],
        None,
        "word",
        3,
        circular(),
    ],
)
def test_a_bad_token_is_named(fitted, token):
    X = [ONE, [{}, {}, token]]
    with pytest.raises(ValueError, match="sequence 1, token 2: "):
        mcx.CRF().fit(X, [["x"], ["x"] * 3])
    with pytest.raises(ValueError, match="sequence 1, token 2: "):
        fitted.predict(X)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"algorithm": "newton"}, "one of lbfgs, l2sgd, ap, pa, arow"),
        ({"max_iterations": 2.5}, "max_iterations must be a whole"),
        ({"c1": "much"}, "c1 must be a finite"),
        ({"algorithm": "pa", "pa_type": 3}, "0, 1 or 2"),
        ({"algorithm": "arow", "gamma": 0}, "gamma .* above 0"),
        ({"c1": -1}, "c1"),
        ({"c2": np.nan}, "c2"),
        ({"max_iterations": 0}, "max_iterations"),
        ({"linesearch": "Exact"}, "linesearch"),
        ({"trainer_cls": object}, "trainer_cls"),
        ({"templates": "0[0]"}, "list of strings"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_a_bad_parameter_is_named(params, message):
    with pytest.raises(ValueError, match=message):
        mcx.CRF(**params).fit([ONE], [["x"]])


@pytest.mark.parametrize(
    ("weights", "message"), [([1], "2 sequences but 1"), ([1, -1], "sequence 1"), ([0, 0], "every")]
)
def test_bad_sequence_weights_are_named(weights, message):
    with pytest.raises(ValueError, match=message):
        mcx.CRF().fit([ONE, ONE], [["x"], ["y"]], sample_weight=weights)


@pytest.mark.parametrize("labels", [[0, 1], ["B-café", "a\0b"], [("a", 1), 2.5], [False, True]])
def test_labels_come_back_as_given(labels, tmp_path):
    X = [[["a"], ["b"]]]
    mcx.CRF().fit(X, [labels]).save(tmp_path / "model")
    assert repr(mcx.load(tmp_path / "model").predict(X)) == repr([labels])


def test_odd_characters_keep_attributes_distinct(tmp_path):
    values = ["a", "a\n", "a\0", "a\0b", "a\ud800", "", "a\t\\:"]
    X, y = [[{"w": value}] for value in values], [[number] for number in range(len(values))]
    mcx.CRF().fit(X, y).save(tmp_path / "model")
    crf = mcx.load(tmp_path / "model")
    assert list(crf.state_features_) == [(f"w:{value}", number) for number, value in enumerate(values)]
    assert crf.predict(X) == y


@pytest.mark.parametrize("value", [5000, 1e12, 1e60])
def test_large_values_give_finite_marginals(corpus, fitted, value):
    X, y = [[{"a": value}, {"b": value}], [{"b": 1.0}, {"a": 1.0}]], [["x", "y"], ["y", "x"]]
    trained = mcx.CRF().fit(X, y)
    assert trained.predict(X)[0] == y[0]
    for crf, sequence in ((trained, X[0]), (fitted, [{**token, "size": value} for token in corpus[0][0]])):
        marginals = crf.predict_marginals_single(sequence)
        assert [sum(token.values()) for token in marginals] == pytest.approx([1] * len(sequence))
        assert crf.predict_single(sequence) == crf.predict_nbest([sequence], 1)[0][0][0]


def test_a_feature_that_is_always_negative_is_learned():
    X, y = [[{"a": -1}], [{}], [{}]] * 5, [["x"], ["y"], ["y"]] * 5
    assert mcx.CRF().fit(X, y).state_features_["a", "x"] < -0.5


def test_stopping_short_warns(corpus):
    with pytest.warns(ConvergenceWarning, match="max_iterations=2"):
        assert mcx.CRF(max_iterations=2).fit(*corpus).n_iter_ == 2
    with pytest.warns(ConvergenceWarning, match="line search"):
        mcx.CRF(c2=1e4, max_linesearch=1).fit(*corpus)


def test_two_hundred_labels():
    rng = np.random.default_rng(0)
    y = rng.permutation(np.arange(600) % 200).reshape(-1, 6).tolist()
    X = [[{"word": str(label), "bias": 1.0} for label in labels] for labels in y]
    assert mcx.CRF(c2=0.1).fit(X, y).score(X, y) > 0.99


@pytest.mark.parametrize("n_labels", [1, 2, 9, 40])
def test_one_sequence_is_tagged_as_in_a_batch(n_labels):
    """Whole weights make many ties, and leave no rounding to break them."""
    rng, names = np.random.default_rng(n_labels), [f"name number {at}"[-at:] for at in range(1, 13)]
    weights = Weights.from_dense(
        rng.integers(-1, 2, (12, n_labels)), rng.integers(-1, 2, (n_labels, n_labels))
    )
    crf = mcx.CRF()._holding(Model(ItemEncoder(StringTable(names)), [*range(n_labels)], weights), None, None)
    X = [
        [
            {name: int(rng.integers(-2, 3)) for name in rng.choice([*names, "unknown"], 3)}
            for _ in range(length)
        ]
        for length in [*range(12), 300]
    ]
    assert [*map(crf.predict_single, X)] == crf.predict(X)
    with pytest.raises(ValueError, match="sequence 0, token 1: "):
        crf.predict_single([{}, {"a": None}])


@pytest.mark.parametrize("folds", [3, LeaveOneOut()])
def test_cross_val_predict_takes_sequences_of_any_lengths(corpus, folds):
    X, y = (part[:9] for part in corpus)
    found = cross_val_predict(mcx.CRF(), X, y, cv=folds)
    assert [*map(len, found)] == [*map(len, y)]
    size = 3 if folds == 3 else 1
    assert list(found[:size]) == mcx.CRF().fit(X[size:], y[size:]).predict(X[:size])
    assert cross_val_predict(mcx.CRF(), [ONE] * 9, [["x"]] * 9, cv=folds).shape == (9, 1)


def test_a_huge_n_gives_all_the_labellings_or_a_clear_error(fitted):
    assert len(fitted.predict_nbest([[{}] * 2], 10**30)[0]) == len(fitted.classes_) ** 2
    for n in (10**13, 10**30):
        with pytest.raises(ValueError, match="n is too large"):
            fitted.predict_nbest([[{}] * 80], n)
