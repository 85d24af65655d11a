"""mcx.compat.pycrfsuite beside the real package."""

import ctypes
import platform
import re
import tempfile
from concurrent.futures import ThreadPoolExecutor

import pycrfsuite as peer
import pytest
from reference.tagged import make_corpus

import mcx
from mcx.compat import pycrfsuite as ours

BOTH = (ours, peer)
ALGORITHMS = ["lbfgs", "l2sgd", "ap", "pa", "arow"]
X, Y = make_corpus(0, 60)
UNSEEN = make_corpus(1, 20)
same_shuffle = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="CRFsuite shuffles with rand()")


def trained(package, path, *arguments, data=(X, Y), holdout=-1, kind=None, verbose=False):
    trainer = (kind or package.Trainer)(*arguments, verbose=verbose)
    for number, pair in enumerate(zip(*data, strict=True)):
        trainer.append(*pair, number % 3)
    if package is peer and platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).srand(1)  # as in a fresh process
    trainer.train(str(path), holdout)
    return trainer


def opened(package, path):
    (tagger := package.Tagger()).open(str(path))
    return tagger


def assert_same_weights(folder, *arguments, tolerance, **options):
    """Train both, read both models with the real tagger, and return the logs."""
    logs = [trained(each, folder / each.__name__, *arguments, **options).logparser for each in BOTH]
    mine, theirs = (opened(peer, folder / each.__name__).info() for each in BOTH)
    assert mine.labels == theirs.labels
    for part in ("state_features", "transitions"):
        a, b = getattr(mine, part), getattr(theirs, part)
        assert max(abs(a.get(key, 0) - b.get(key, 0)) for key in a | b) <= tolerance
    assert logs[0].featgen_num_features == logs[1].featgen_num_features
    return logs


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    trained(peer, path := tmp_path_factory.mktemp("peer") / "model")
    return path


@same_shuffle
@pytest.mark.parametrize(
    ("algorithm", "params"),
    [
        ("lbfgs", {"delta": 1e-10, "epsilon": 1e-7, "max_iterations": 0}),
        ("l2sgd", {}),
        ("l2sgd", {"c2": 0.1, "calibration.eta": 3, "calibration.samples": 20, "calibration.candidates": 2}),
        ("averaged-perceptron", {"feature.minfreq": 2}),
        ("PA", {"max_iterations": 7.9}),
        ("pa", {"type": 2, "c": "0.1", "averaging": False, "error_sensitive": False, "epsilon": 0.5}),
        ("arow", {"variance": 2, "gamma": 3}),
    ],
    ids=str,
)
def test_training_gives_the_same_model_and_scores(algorithm, params, tmp_path):
    logs = assert_same_weights(
        tmp_path, algorithm, params, holdout=1, tolerance=2e-3 if "l" in algorithm else 1e-5
    )
    mine, theirs = (log.last_iteration for log in logs)
    assert mine.keys() >= theirs.keys()
    assert algorithm == "lbfgs" or mine["num"] == theirs["num"]
    for key in ("loss", "avg_precision", "avg_recall", "avg_f1", "item_accuracy", "instance_accuracy"):
        assert mine[key] == pytest.approx(theirs[key], rel=1e-4, abs=1e-5)
    assert mine["scores"] == theirs["scores"]


def test_the_quirks_of_its_input_are_kept(tmp_path):
    """Repeated names, negative sums, strings as tokens, NUL, bytes and empty sequences."""
    tokens = [[["a", "a", "b"], {"n": -2.0, "b": 1}], [], ["abc", {"cut\0off": "x", b"k": b"v"}], [{"n": 1}]]
    data = tokens, [["x", b"y"], [], ["y", "x"], ["x"]]
    for unseen in (False, True):
        params = {"epsilon": 1e-7, "feature.possible_states": unseen, "feature.possible_transitions": unseen}
        assert_same_weights(tmp_path, "lbfgs", params, data=data, tolerance=1e-4)
    for each in tokens:
        assert ours.ItemSequence(each).items() == peer.ItemSequence(each).items()


def test_an_item_sequence_counts_its_repeats_everywhere(tmp_path):
    tokens, labels = [[["a", "a", "b"], ["b"]], [["a"]]], [["x", "y"], ["y"]]
    prepared = [ours.ItemSequence(ours.ItemSequence(each)) for each in tokens]
    assert repr(prepared) == repr([*map(peer.ItemSequence, tokens)])
    for name, data in (("plain", tokens), ("prepared", prepared)):
        trained(ours, tmp_path / name, data=(data, labels))
    assert (tmp_path / "plain").read_bytes() == (tmp_path / "prepared").read_bytes()
    plain, other = (mcx.CRF(delta=1e-10).fit(data, labels).state_features_ for data in (tokens, prepared))
    assert other == pytest.approx(plain, abs=1e-4)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_parameters_have_the_same_names_order_and_defaults(algorithm):
    mine, theirs = (each.Trainer(algorithm) for each in BOTH)
    assert list(mine.get_params().items()) == list(theirs.get_params().items())
    assert all(map(mine.help, mine.params()))
    for refused in (
        lambda: mine.set("c3", 1),
        lambda: mine.get("c3"),
        lambda: mine.set("max_iterations", "many"),
    ):
        with pytest.raises(ValueError, match=r"c3|many"):
            refused()


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_either_parser_reads_either_log_alike(algorithm, tmp_path):
    for package in BOTH:
        log = trained(package, tmp_path / "model", algorithm, {"max_iterations": 3}, holdout=2).logparser.log
        mine, theirs = (each._logparser.TrainLogParser() for each in BOTH)
        assert [*map(mine.feed, log)] == [*map(theirs.feed, log)]
        assert mine.storing_seconds is not None
        assert vars(mine) == vars(theirs) | {"storing_seconds": mine.storing_seconds}  # theirs leaves 0 out


def test_a_subclass_hears_the_same_events(tmp_path, capsys):
    heard = {}
    for package in BOTH:
        events = heard[package] = []
        hooks = {
            name: lambda self, *details, name=name, events=events: events.append((name, len(details)))
            for name in dir(peer.Trainer)
            if name.startswith("on_")
        }
        kind = type("Listening", (package.Trainer,), hooks)
        trained(package, tmp_path / "model", "pa", {"max_iterations": 2}, kind=kind, verbose=True)
    assert heard[ours] == heard[peer]
    log = trained(ours, tmp_path / "model", verbose=True).logparser.log
    assert capsys.readouterr().out == "".join(log)


def test_a_trainer_outlives_a_refused_sequence_and_can_train_again(tmp_path):
    trainer = trained(ours, tmp_path / "first")
    for pair, error in [
        (([["a"], [1]], "xy"), ValueError),
        (([["a"]], "xy"), ValueError),
        (([["a"]], [1]), TypeError),
    ]:
        with pytest.raises(error):
            trainer.append(*pair)
    with tempfile.NamedTemporaryFile() as file:
        trainer.train(file.name)
        assert file.read() == (tmp_path / "first").read_bytes()
    trainer.clear()
    trainer.train(tmp_path / "empty")
    assert opened(peer, tmp_path / "empty").labels() == []


def test_taggers_agree(model):
    mine, theirs = ours.Tagger().open_inmemory(model.read_bytes()).thing, opened(peer, model)
    assert mine.labels() == theirs.labels()
    assert mine.tag() == theirs.tag() == []
    for tokens, labels in [*zip(*UNSEEN, strict=True), ([], [])]:
        assert mine.tag(ours.ItemSequence(tokens)) == theirs.tag(tokens) == mine.tag()
        assert mine.probability(labels) == pytest.approx(theirs.probability(labels))
        for each in (mine, theirs):
            each.set(tokens[::-1])
        for at, label in enumerate(labels):
            assert mine.marginal(label, at) == pytest.approx(theirs.marginal(label, at))


def test_a_model_is_shown_alike(model, tmp_path, capsys):
    mine, theirs = (opened(each, model) for each in BOTH)
    assert vars(mine.info()) == vars(theirs.info())
    theirs.dump(str(tmp_path / "theirs"))
    mine.dump(tmp_path / "ours")
    mine.dump()
    assert (
        (tmp_path / "theirs").read_text("utf-8")
        == (tmp_path / "ours").read_text("utf-8")
        == capsys.readouterr().out
    )


@pytest.mark.parametrize(
    "call",
    [
        "probability(['O'])",
        "probability(['O', 'no'])",
        "marginal('no', 0)",
        "marginal('O', 2)",
        "open(__file__)",
    ]
    + [f"close() or tagger.{each}" for each in ("labels()", "tag([])", "marginal('O', 0)", "info()")],
)
def test_a_misused_tagger_raises_the_same_error(model, call):
    raised = []
    for tagger in (opened(each, model) for each in BOTH):
        tagger.set([{}, {}])
        with pytest.raises((ValueError, RuntimeError)) as error:
            eval(f"tagger.{call}")
        raised.append(error.type)
    assert issubclass(*raised)


def test_threads_may_share_a_tagger(model):
    tagger = opened(ours, model)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(tagger.tag, X * 20)) == [*map(tagger.tag, X)] * 20


def test_no_public_name_is_missing():
    for name in ("Trainer", "Tagger", "ItemSequence"):
        wanted = {member for member in dir(getattr(peer, name)) if re.match("[a-z]", member)}
        assert wanted <= set(dir(getattr(ours, name)))


def test_subclasses_keep_their_own_private_names_and_paths_may_be_bytes(tmp_path):
    class OwnTrainer(ours.Trainer):
        _data = _parameters = property(lambda self: "mine")

        def on_iteration(self, log, info):
            super().on_iteration(log=log, info=info)

    class OwnTagger(ours.Tagger):
        _model = _items = property(lambda self: "mine")

    (trainer := OwnTrainer()).append([["a"], ["b"]], "xy")
    trainer.train(path := bytes(tmp_path / "model"))
    with OwnTagger().open(path) as tagger:
        assert tagger.tag([["b"]]) == ["y"]
