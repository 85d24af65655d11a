import json

import pytest
from reference.treebank import conllu, reviews

import mcx
from mcx.cli.main import main


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, count, seed):
    def span(found):
        return found and {"start": found.start, "end": found.end}

    with open(name, "w") as file:
        for text, opinions in zip(*reviews(count, seed), strict=True):
            listed = [{"target": span(t), "expression": span(e), "polarity": p} for t, e, p, _ in opinions]
            print(json.dumps({"text": text, "opinions": listed}), file=file)


def tables(*arguments):
    main([*arguments, "--json", "tables.json"])
    with open("tables.json") as file:
        return [[dict(zip(t["columns"], row, strict=True)) for row in t["rows"]] for t in json.load(file)]


def test_train_then_score_with_ones_own_parser(tmp_path):
    write("train.jsonl", 150, 0)
    write("test.jsonl", 40, 1)
    (tmp_path / "made-up.conllu").write_text(conllu(40))
    main("train parser made-up.conllu -o parser.mcx".split())
    assert tables("evaluate", "parser", "made-up.conllu", "--model", "parser.mcx")[0][0]["LAS"] == 100
    main("train targets train.jsonl --parser parser.mcx -o targets.mcx".split())
    (tmp_path / "parser.mcx").unlink()
    ((scores,),) = tables("evaluate", "targets", "test.jsonl", "--model", "targets.mcx")
    assert scores["Triplet F1"] > 90


def test_the_bundled_extractor_is_scored_by_name_or_from_an_analyser(tmp_path):
    opinion = {"target": "The lid", "expression": "flimsy", "polarity": "negative"}
    (tmp_path / "a.jsonl").write_text(json.dumps({"text": "The lid is flimsy.", "opinions": [opinion]}))
    mcx.Analyzer().fit(["Fine."]).save("analyzer.mcx")
    assert tables("evaluate", "targets", "a.jsonl")[0][0]["Target F1"] == 0
    for model in ("bundled", "analyzer.mcx"):
        ((scores,),) = tables("evaluate", "targets", "a.jsonl", "--model", model, "--without-determiners")
        assert scores["Target F1"] == 100
    with pytest.raises(ValueError, match="of the class Analyzer, not TargetExtractor"):
        mcx.analyze(["Fine."], target_model="analyzer.mcx")


def test_the_output_of_analyze_trains_an_extractor(tmp_path):
    texts = reviews(80)[0]
    (tmp_path / "reviews.txt").write_text("\n".join([*texts[:9], "", *texts[9:]]))
    main("analyze reviews.txt -o out.jsonl".split())
    main("train targets out.jsonl -o targets.mcx".split())
    taught = mcx.datasets.read_opinions("out.jsonl")
    assert (
        mcx.evaluation.opinion_scores(taught.opinions, mcx.load("targets.mcx").predict(taught.texts)).f1 > 0.9
    )


def test_the_papers_tables():
    for seed, name in enumerate("abc"):
        write(f"{name}.jsonl", 60, seed)
    single, cross = tables(*"evaluate targets --paper --folds 2 a.jsonl b.jsonl c.jsonl".split())
    by_features = {row["Features"]: row["a F"] for row in single}
    assert len(by_features) == 10
    assert by_features["tk, pos, dLn, wDs, sSn"] > by_features["tk, pos"]
    assert by_features["Baseline (Zhuang et al.)"] > 50
    assert [(row["Training"], row["Test"]) for row in cross[-3:]] == [
        ("a + b", "c"),
        ("a + c", "b"),
        ("b + c", "a"),
    ]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train targets a.jsonl -o a.jsonl", "is the input"),
        ("train targets a.jsonl -o m.mcx --features tk,lemma", "features must be"),
        ("train parser a.jsonl -o m.mcx", "line 1: CoNLL-U has 10"),
        ("evaluate targets", "either CORPORA or --data"),
        ("evaluate targets a.jsonl --model a.jsonl", "not an mcx model"),
        ("evaluate targets a.jsonl --paper", "cannot make 10 folds"),
    ],
)
def test_a_mistake_gets_one_line(command, message, capsys):
    write("a.jsonl", 5, 0)
    with pytest.raises(SystemExit, match=r"[12]"):
        main(command.split())
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
