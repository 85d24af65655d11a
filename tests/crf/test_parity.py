"""mcx.CRF beside sklearn-crfsuite."""

import inspect
import struct

import numpy as np
import pycrfsuite
import pytest
import sklearn_crfsuite

import mcx

TIGHT = {"epsilon": 1e-7, "delta": 1e-10}


def flat_marginals(crf, X):
    return [
        [token[label] for label in sorted(token)]
        for sequence in crf.predict_marginals(X)
        for token in sequence
    ]


def assert_same_model(ours, theirs, X, tolerance):
    assert ours.classes_ == theirs.classes_
    assert sorted(ours.attributes_) == sorted(theirs.attributes_)
    assert ours.state_features_ == pytest.approx(theirs.state_features_, abs=tolerance)
    assert ours.transition_features_ == pytest.approx(theirs.transition_features_, abs=tolerance)
    assert ours.predict(X) == [list(labels) for labels in theirs.predict(X)]
    np.testing.assert_allclose(flat_marginals(ours, X), flat_marginals(theirs, X), atol=tolerance)


def test_the_constructor_takes_the_same_arguments_in_the_same_order():
    theirs = list(inspect.signature(sklearn_crfsuite.CRF).parameters)
    assert list(inspect.signature(mcx.CRF).parameters)[: len(theirs)] == theirs


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"c2": 0.1, "num_memories": 3},
        {"c1": 0.3, "c2": 0.1},
        {"min_freq": 3},
        {"min_freq": 2, "all_possible_states": True, "all_possible_transitions": True},
        {"all_possible_states": True},
        {"all_possible_transitions": True},
    ],
    ids=str,
)
def test_training_finds_the_same_model(corpus, unseen, params):
    ours, theirs = (kind(**params, **TIGHT).fit(*corpus) for kind in (mcx.CRF, sklearn_crfsuite.CRF))
    assert ours.objective_ == pytest.approx(theirs.training_log_.last_iteration["loss"], rel=1e-6)
    assert_same_model(ours, theirs, unseen[0], 2e-3)


def test_default_stopping_reaches_the_same_objective(corpus, fitted):
    theirs = sklearn_crfsuite.CRF(c2=0.5).fit(*corpus)
    assert fitted.objective_ == pytest.approx(theirs.training_log_.last_iteration["loss"], rel=1e-4)


def test_tokens_may_be_lists_of_strings(corpus):
    X = [[[token["word"], *token["affixes"], "a9"] for token in sequence] for sequence in corpus[0]]
    ours, theirs = (kind(**TIGHT).fit(X, corpus[1]) for kind in (mcx.CRF, sklearn_crfsuite.CRF))
    assert_same_model(ours, theirs, X, 1e-3)


def test_item_sequences_are_read(corpus, fitted):
    assert fitted.predict(map(pycrfsuite.ItemSequence, corpus[0])) == fitted.predict(corpus[0])


def test_the_perceptron_is_as_accurate(large_corpus, unseen):
    X, y = (part[:400] for part in large_corpus)
    ours, theirs = (kind("ap", max_iterations=10).fit(X, y) for kind in (mcx.CRF, sklearn_crfsuite.CRF))
    assert ours.score(*unseen) > theirs.score(*unseen) - 0.04


def test_the_perceptron_averages_alike_where_order_cannot_matter(corpus):
    X, y = [sum(corpus[0][:9], [])], [sum(corpus[1][:9], [])]  # noqa: RUF017
    ours, theirs = (kind("ap", max_iterations=7).fit(X, y) for kind in (mcx.CRF, sklearn_crfsuite.CRF))
    expected = {pair: weight for pair, weight in theirs.state_features_.items() if weight}
    assert {pair: ours.state_features_[pair] for pair in expected} == pytest.approx(expected, abs=1e-5)


@pytest.fixture(scope="module")
def theirs(corpus, tmp_path_factory):
    path = tmp_path_factory.mktemp("crfsuite") / "model"
    return sklearn_crfsuite.CRF(c1=0.5, model_filename=str(path)).fit(*corpus), path


def test_an_imported_model_is_the_same_model(theirs, unseen, tmp_path):
    peer, path = theirs
    imported = mcx.CRF.from_crfsuite(path)
    imported.save(tmp_path / "saved")
    for ours in (imported, mcx.load(tmp_path / "saved"), mcx.CRF(model_filename=path)):
        assert_same_model(ours, peer, unseen[0], 1e-6)  # the peer prints its weights to six places
    expected = []
    for sequence, labels in zip(*unseen, strict=True):
        peer.tagger_.set(sequence)
        expected.append(peer.tagger_.probability(labels))
    np.testing.assert_allclose(imported.sequence_probability(*unseen), expected, rtol=1e-9)


def test_a_model_with_no_weights_imports(corpus, tmp_path):
    peer = sklearn_crfsuite.CRF(c1=1e6, model_filename=str(tmp_path / "model")).fit(*corpus)
    assert mcx.CRF.from_crfsuite(tmp_path / "model").predict_single([{}]) == peer.predict_single([{}])


def test_fit_never_replaces_a_crfsuite_model(theirs, corpus):
    with pytest.raises(ValueError, match="would replace"):
        mcx.CRF(model_filename=theirs[1]).fit(*corpus)


def test_every_cut_short_file_is_refused(theirs, tmp_path):
    content = theirs[1].read_bytes()
    for size in [*range(60), *range(60, len(content), 211)]:
        (tmp_path / "cut").write_bytes(content[:size])
        with pytest.raises(mcx.ModelFileError, match="cannot load"):
            mcx.CRF.from_crfsuite(tmp_path / "cut")


def test_an_altered_file_is_refused_or_still_tags(theirs, unseen, tmp_path):
    content, rng, refused = theirs[1].read_bytes(), np.random.default_rng(0), 0
    for offset in [*range(0, 120, 4), *rng.integers(0, len(content) - 4, 300)]:
        altered = bytearray(content)
        struct.pack_into("<I", altered, offset, rng.choice([0, 1, 5000, 2**31, 2**32 - 1]))
        (tmp_path / "altered").write_bytes(altered)
        try:
            crf = mcx.CRF.from_crfsuite(tmp_path / "altered")
        except mcx.ModelFileError:
            refused += 1
        else:
            np.testing.assert_allclose(np.sum(flat_marginals(crf, unseen[0][:2]), axis=1), 1)
    assert refused > 30


def test_a_newer_version_is_named(theirs, tmp_path):
    content = theirs[1].read_bytes()
    (tmp_path / "newer").write_bytes(content[:12] + struct.pack("<I", 101) + content[16:])
    with pytest.raises(mcx.ModelFileError, match="version 101"):
        mcx.CRF.from_crfsuite(tmp_path / "newer")


def test_a_crfsuite_model_is_written_back_byte_for_byte(theirs, tmp_path):
    mcx.CRF.from_crfsuite(theirs[1]).to_crfsuite(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == theirs[1].read_bytes()


def test_crfsuite_tags_alike_with_a_model_written_here(fitted, unseen, tmp_path):
    fitted.to_crfsuite(tmp_path / "model")
    assert_same_model(fitted, sklearn_crfsuite.CRF(model_filename=str(tmp_path / "model")), unseen[0], 1e-6)


def test_crfsuite_finds_written_names_of_every_length(tmp_path):
    rng = np.random.default_rng(0)
    names = {"".join(rng.choice(list("ab:é好😀 "), length)) for length in range(60) for _ in range(30)}
    X, y = [[[name]] for name in sorted(names)], [[str(rng.integers(5))] for _ in names]
    mcx.CRF(c2=0.01).fit(X, y).to_crfsuite(tmp_path / "model")
    assert sklearn_crfsuite.CRF(model_filename=str(tmp_path / "model")).predict(X).tolist() == y


def test_a_model_of_templates_is_written_with_their_names(tmp_path):
    mcx.CRF(templates=["0"]).fit([[("a",), ("b",)]], [["x", "y"]]).to_crfsuite(tmp_path / "model")
    assert sklearn_crfsuite.CRF(model_filename=str(tmp_path / "model")).predict_single([["0:b"]]) == ["y"]


@pytest.mark.parametrize(("name", "label", "message"), [("a", 1, "only strings"), ("a\0b", "x", "a NUL")])
def test_what_the_format_cannot_hold_is_refused(name, label, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        mcx.CRF().fit([[[name], ["c"]]], [[label, "y"]]).to_crfsuite(tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_parameters_may_be_spelt_as_in_a_configuration_file(corpus):
    spelt = mcx.CRF("LBFGS", c1="0.1", max_iterations=1000.0, all_possible_states="0").fit(*corpus)
    assert spelt.state_features_ == mcx.CRF(c1=0.1, max_iterations=1000).fit(*corpus).state_features_
