import json

import pytest
from reference.reviews import made_up

import mcx
from mcx.cli.main import main
from mcx.experiments.sentiment_corpora import BLITZER, STARS, WEBIS

STARS_OF = {"negative": 1, "positive": 5}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MCX_DATA", raising=False)
    for domain in ("books", "fans"):
        rows = [f"{text},{STARS_OF[label]}\n" for text, label in zip(*made_up(domain, 200), strict=True)]
        (tmp_path / f"{domain}.csv").write_text(
            "".join(["review,rating\n", *rows, "it came in a box,3\n" * 5])
        )


def tables(*arguments):
    main(["evaluate", "sentiment", *arguments, "--json", "tables.json"])
    with open("tables.json", encoding="utf-8") as file:
        return json.load(file)


def test_training_on_stars_with_a_target(capsys):
    main("train sentiment books.csv --target fans.csv --prior negative=0.45,positive=0.55 -o m.mcx".split())
    assert mcx.load("m.mcx").predict(["so noisy", "so quiet"]).tolist() == ["negative", "positive"]
    assert "45% negative, 55% positive" in capsys.readouterr().err


def test_training_on_several_files_with_a_neutral_class():
    main("train sentiment books.csv fans.csv --neutral --method paper -o m.mcx".split())
    assert mcx.load("m.mcx").predict(["a box", "dull", "quiet"]).tolist() == [
        "neutral",
        "negative",
        "positive",
    ]


def test_evaluating_files_and_a_model():
    within, across = tables("books.csv", "fans.csv")
    assert [row[:2] for row in across["rows"]] == [["books.csv", "fans.csv"], ["fans.csv", "books.csv"]]
    assert min(row[2] for row in within["rows"] + across["rows"]) > 95
    main("train sentiment books.csv -o m.mcx".split())
    before, after = tables("fans.csv", "--model", "m.mcx")[0]["rows"]
    assert before[2] < after[2]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train sentiment books.csv -o books.csv", "is the input"),
        ("train sentiment books.csv -o m.mcx --prior 0.9", "negative=0.1"),
        ("train sentiment books.csv -o m.mcx --language klingon", "language must be"),
        ("evaluate sentiment", "MCX_DATA"),
        ("evaluate sentiment fans.csv --model books.csv", "not an mcx model"),
    ],
)
def test_mistakes_get_one_line(command, message, capsys):
    with pytest.raises(SystemExit) as stop:
        main(command.split())
    assert stop.value.code
    assert message in capsys.readouterr().err.splitlines()[-1]


@pytest.mark.filterwarnings("ignore::mcx.AdaptationWarning")
def test_the_corpus_tables_on_made_up_corpora(tmp_path, monkeypatch):
    def write(name, lines):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("\n".join(lines))

    pairs = list(zip(*made_up("fans", 120), strict=True))
    for label in STARS_OF:
        reviews = [f"<review><review_text>{text}</review_text>" for text, own in pairs if own == label]
        for domain in BLITZER:
            write(f"blitzer/{domain}/{label}.review", [review.replace("</", " fan</") for review in reviews])
        write(f"opinion_lexicon/{label}-words.txt", ["noisy", "leaks", "quiet", "sturdy"])
    for name in STARS:
        write(f"amazon_stars/{name.split()[1]}.txt", [f"{STARS_OF[label]} #### {t}" for t, label in pairs])
    for name in WEBIS:
        records = [{"rating": STARS_OF[label], "text": text} for text, label in pairs]
        write(f"webis_de/{name.split()[1]}.jsonl", map(json.dumps, records))
    for split in ("dev", "test"):
        records = [{"sentence": text, "gold_label": label} for text, label in pairs]
        write(f"dynasent/dynasent-v1.1-round01-yelp-{split}.jsonl", map(json.dumps, records))
    monkeypatch.setattr("mcx.experiments.sentiment_paper.SPLITS", 1)
    monkeypatch.setattr("mcx.experiments.sentiment_adaptive.BALANCES", [0.3])

    blitzer, *_, ablation = tables("--data", ".", "--ablation")
    assert len(blitzer["rows"]) == 13
    assert ablation["rows"][0][1] == blitzer["rows"][-1][blitzer["columns"].index("Adapted")] > 95
    across, within, _ = tables("--data", ".", "--method", "paper")
    assert across["rows"][-2] == ["Mean of the paper's six", 100, pytest.approx(75.88), pytest.approx(24.12)]
    assert len(within["rows"]) == 4
