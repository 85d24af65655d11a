from pathlib import Path

import pytest
import sklearn_crfsuite

import mcx
from mcx.cli.main import main

COLUMNS = "the D B-NP\nsoup N I-NP\nis V O\n\ntea N B-NP\n\n" * 4
ITEMS = "@weight:3\nA\tw=a\tn:0.5\nB\tw=b\n\nB\tw=b\n\n"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    files = {
        "columns": COLUMNS,
        "items": ITEMS,
        "templates": "U0:%x[0,0]\nU1:%x[-1,1]/%x[0,1]\nB\n",
        "empty": "",
    }
    for name, text in files.items():
        Path(name).write_text(text)

    def command(line):
        main(["crf", *line.split()])
        return capsys.readouterr().out

    return command


def test_columns_with_templates(run):
    assert "held-out accuracy 1.0000" in run("train columns --templates templates --dev columns -o model")
    Path("new").write_text("the D\nsoup N\n")
    assert run("tag model new --bio") == "the\tD\tB-NP\nsoup\tN\tI-NP\n\n"
    assert "| NP   | 100.00" in run("tag model columns --evaluate --marginals -o tagged")
    expected = mcx.load("model").predict_marginals_single([("tea", "N")])[0]["B-NP"]
    assert f"tea\tN\tB-NP\tB-NP\t{expected:.6f}\n" in Path("tagged").read_text()


def test_crfsuite_text_with_weights(run):
    assert run("train items -o model --quiet --c2 0.5") == ""
    X, y = [[{"w=a": 1, "n": 0.5}, ["w=b"]], [["w=b"]]], [["A", "B"], ["B"]]
    assert (
        mcx.load("model").state_features_ == mcx.CRF(c2=0.5).fit(X, y, sample_weight=[3, 1]).state_features_
    )
    assert run("tag model items") == "A\nB\n\nB\n\n"


def test_a_model_is_written_for_crfsuite(run):
    run("train items -o ours --crfsuite --algorithm pa -q")
    peer = sklearn_crfsuite.CRF(model_filename="ours")
    assert peer.predict_single([["w=a"], ["w=b"]]) == run("tag ours items").split()[:2]


def test_a_crfsuite_model_tags(run):
    sklearn_crfsuite.CRF(model_filename="theirs").fit([[["w=a"], ["w=b"]], [["w=b"]]], [["X", "Y"], ["Y"]])
    assert run("tag theirs items") == "X\nY\n\nY\n\n"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train columns -o model", "columns need templates"),
        ("train items -o items", "is the input"),
        ("train items -o nowhere/model", "folder does not exist"),
        ("train empty -o model", "nothing to train on"),
        ("train items -o model --algorithm newton", "one of lbfgs"),
        ("train columns -o model --templates leak --crfsuite", "holds no templates"),
        ("train columns --templates leak -o model", "need 3 and then the label"),
        ("tag items items -o model", "cannot load"),
    ],
)
def test_a_mistake_ends_in_one_line_and_writes_nothing(run, capsys, line, message):
    Path("leak").write_text("U0:%x[0,2]\n")
    with pytest.raises(SystemExit):
        run(line)
    assert message in capsys.readouterr().err
    assert not Path("model").exists()
