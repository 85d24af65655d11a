import contextlib
import csv
import errno
import gzip
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from reference import shop

import mcx
from mcx.analysis import batches
from mcx.analysis.models import Models
from mcx.cli.main import main

EXAMPLES = Path(__file__).parents[2] / "examples"
REVIEWS = Path(__file__).parents[1] / "reference/made-up-reviews.csv"
# The command, with short batches, which sends itself a signal when it comes to the fourth.
SIGNALLED = """
import itertools, os, sys
from mcx.analysis import batches
from mcx.analysis.models import Models
from mcx.cli.main import main

batches.BATCH_ROWS, run, calls = 10, Models.run, itertools.count()
def signalled(self, texts):
    if next(calls) == 3:
        os.kill(os.getpid(), int(sys.argv[1]))
    return run(self, texts)
Models.run = signalled
main(sys.argv[2:])
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copy(REVIEWS, tmp_path / "reviews.csv")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(batches, "BATCH_ROWS", 10)


@pytest.fixture
def analysed_rows(monkeypatch):
    """The sizes of the batches that reach the models."""
    sizes, run = [], Models.run
    monkeypatch.setattr(Models, "run", lambda self, texts: sizes.append(len(texts)) or run(self, texts))
    return sizes


def analyze(arguments):
    main(["analyze", *arguments.split()])


def interrupt(monkeypatch, arguments, after=3):
    """Stop the command as Ctrl-C would, after so many batches."""
    run, calls = Models.run, iter(range(9))

    def failing(self, texts):
        if next(calls) == after:
            raise KeyboardInterrupt
        return run(self, texts)

    with monkeypatch.context() as patch, pytest.raises(SystemExit) as stop:  # noqa: PT012
        patch.setattr(Models, "run", failing)
        analyze(f"{arguments} --jobs 1")
    return stop.value.code


def records(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def test_records_summary_and_report(capsys):
    shutil.copy(EXAMPLES / "aspects.json", ".")
    analyze(
        "reviews.csv -o out.jsonl --report out.html --keep ID --aspects aspects.json "
        "--group-by Product --date-column date --rating-column rating"
    )
    with open("reviews.csv", encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    expected = mcx.analyze(row["review"] for row in rows)
    for record, row, review in zip(records("out.jsonl"), rows, expected, strict=True):
        assert list(record.values())[:5] == [review.row, row["id"], *review[1:4]]
        assert [opinion["confidence"] for opinion in record["opinions"]] == [
            o.confidence for o in review.opinions
        ]
    out, err = capsys.readouterr()
    assert out.startswith("53 reviews: ")
    assert "■" not in out
    assert "\x1b" not in out + err
    assert all(
        words in out for words in ("Likes", "Dislikes", "comfort", "Robot vacuum", "Jun 2025", "agrees")
    )
    assert "column 'review'" in err
    page = Path("out.html").read_text("utf-8")
    assert all(f'id="{section}"' in page for section in ("groups", "changes", "ratings", "aspects"))
    assert "row 5 · <bdi>R004</bdi>" in page
    assert sorted(os.listdir()) == ["aspects.json", "out.html", "out.jsonl", "reviews.csv"]


def test_repeated_reviews_are_pointed_out(capsys):
    Path("in.txt").write_text("The lid of this kettle broke in its very first week.\nGood\n" * 2)
    analyze("in.txt --report out.html")
    for shown in (capsys.readouterr().err, Path("out.html").read_text("utf-8")):
        assert "25% of the reviews repeat" in shown


def test_pipes_and_light_imports():
    analyze("reviews.csv -o out.jsonl")
    command = [sys.executable, "-X", "importtime", "-m", "mcx", "analyze", "-", "-o", "-"]
    done = subprocess.run(command, input=gzip.compress(Path("reviews.csv").read_bytes()), capture_output=True)
    assert done.stdout == Path("out.jsonl").read_bytes()
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}
    assert "numpy" in imported
    assert not imported & {"sklearn", "nltk", "pandas"}


def test_help_imports_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "mcx", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "analyze" in done.stdout
    assert "numpy" not in done.stderr


def test_the_alexa_export(data, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_ROWS", 2000)
    main(["analyze", str(data / "exports" / "amazon_alexa.tsv"), "-o", "out.jsonl"])
    written = records("out.jsonl")
    assert [record["row"] for record in written] == list(range(3150))
    assert all(
        (record["sentiment"] is None) == (record["text"].strip() in ("", "None")) for record in written
    )
    for record in written:
        for span in filter(None, (o[part] for o in record["opinions"] for part in ("target", "expression"))):
            assert record["text"][span["start"] : span["end"]] == span["text"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.csv", "does not exist"),
        ("reviews.csv -o reviews.csv", "is the input"),
        ("reviews.csv --report ./reviews.csv", "is the input"),
        ("reviews.csv -o a.csv --report a.csv", "its own path"),
        ("reviews.csv -o out.docx", "end its name with"),
        ("reviews.csv -o absent/out.csv", "folder does not exist"),
        ("reviews.csv --keep colour", "no column 'colour'"),
        ("reviews.csv --encoding klingon", "unknown encoding"),
        ("reviews.csv --jobs 0", "number of threads"),
        ("reviews.csv --resume", "give -o"),
        ("reviews.csv --aspects reviews.csv", "must hold JSON"),
        ("reviews.csv --text-column review --sentiment-model reviews.csv", "not an mcx model"),
    ],
)
def test_a_mistake_gets_one_line(capsys, arguments, message):
    with pytest.raises(SystemExit) as stop:
        analyze(arguments)
    (line,) = capsys.readouterr().err.splitlines()
    assert stop.value.code
    assert message in line
    assert os.listdir() == ["reviews.csv"]
    assert Path("reviews.csv").read_bytes() == REVIEWS.read_bytes()


@pytest.mark.parametrize("output", ["out.jsonl", "out.csv", "out.parquet", "out.jsonl.gz", "out.xlsx"])
def test_resuming_ends_with_the_same_bytes(monkeypatch, analysed_rows, output):
    arguments = f"reviews.csv -o {output} --report out.html --group-by product --keep id"
    analyze(arguments)
    expected = {name: Path(name).read_bytes() for name in os.listdir()}
    for name in (output, "out.html"):
        Path(name).write_text("old")
    assert interrupt(monkeypatch, arguments) == 130
    interrupt(monkeypatch, arguments, after=1)  # a start without --resume keeps the progress
    assert Path(output).read_text() == Path("out.html").read_text() == "old"
    analysed_rows.clear()
    analyze(f"{arguments} --resume")
    assert sum(analysed_rows) == 24
    assert {name: Path(name).read_bytes() for name in os.listdir()} == expected


@pytest.mark.parametrize(
    ("change", "redone"), [("torn", 34), ("altered", 34), ("input", 44), ("options", 54)]
)
def test_only_progress_that_still_holds_is_used(monkeypatch, analysed_rows, change, redone):
    arguments = "reviews.csv -o out.jsonl --no-adapt"
    interrupt(monkeypatch, arguments)
    journal, source = Path(".out.jsonl.resume"), Path("reviews.csv")
    if change == "input":
        source.write_bytes(source.read_bytes().replace(b"Waste of money", b"Worth my money"))
    elif change == "options":
        arguments = arguments.removesuffix(" --no-adapt")
    else:
        journal.write_bytes(journal.read_bytes()[:-3] + (b"" if change == "torn" else b"xyz"))
    analysed_rows.clear()
    analyze(f"{arguments} --resume")
    assert sum(analysed_rows) == redone
    analyze(arguments.replace("out", "fresh"))
    assert Path("out.jsonl").read_bytes() == Path("fresh.jsonl").read_bytes()


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("name", ["SIGKILL", "SIGTERM", "SIGHUP"])
def test_a_killed_run_leaves_the_old_file_and_resumes(analysed_rows, name):
    Path("out.jsonl").write_text("old")
    arguments = [str(int(getattr(signal, name))), "analyze", "reviews.csv", "-o", "out.jsonl", "--jobs", "1"]
    done = subprocess.run([sys.executable, "-c", SIGNALLED, *arguments], capture_output=True, text=True)
    assert done.returncode
    assert "Traceback" not in done.stderr
    assert Path("out.jsonl").read_text() == "old"
    analyze("reviews.csv -o out.jsonl --resume")
    assert sum(analysed_rows) == 24
    analyze("reviews.csv -o fresh.jsonl")
    assert Path("out.jsonl").read_bytes() == Path("fresh.jsonl").read_bytes()
    assert sorted(os.listdir()) == ["fresh.jsonl", "out.jsonl", "reviews.csv"]


def test_a_plain_rerun_clears_the_drafts_of_a_killed_one():
    Path(".out.jsonl.0123abcd.tmp").touch()
    analyze("reviews.csv -o out.jsonl")
    assert sorted(os.listdir()) == ["out.jsonl", "reviews.csv"]


def test_a_second_run_to_the_same_output_is_refused_and_harms_nothing(monkeypatch):
    run, refusals = Models.run, []

    def with_a_rival(self, texts):
        if not refusals:
            command = [sys.executable, "-m", "mcx", "analyze", "reviews.csv", "-o", "./out.jsonl", "--resume"]
            refusals.append(subprocess.run(command, capture_output=True, text=True).stderr)
        return run(self, texts)

    monkeypatch.setattr(Models, "run", with_a_rival)
    analyze("reviews.csv -o out.jsonl --jobs 1")
    assert refusals == ["Error: another run is writing ./out.jsonl; wait for it, or choose another path\n"]
    assert len(records("out.jsonl")) == 54


@pytest.mark.skipif(sys.platform != "linux", reason="needs POSIX permissions and setpriv")
@pytest.mark.parametrize("command", ["analyze reviews.csv --report", "train sentiment reviews.csv -o"])
def test_a_read_only_folder_is_blamed_on_the_users_file(command):
    Path("locked").mkdir(0o555)
    # Root ignores permissions unless it gives up the right to.
    wrapper = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] * (os.geteuid() == 0)
    arguments = [*wrapper, sys.executable, "-m", "mcx", *command.split(), "locked/out"]
    done = subprocess.run(arguments, capture_output=True, text=True)
    assert done.stderr.splitlines()[-1] == f"Error: locked/out: {os.strerror(errno.EACCES)}"


@pytest.mark.parametrize("output", ["out.jsonl", "out.csv", "out.parquet"])
def test_a_disk_that_takes_no_more_leaves_the_old_files(capsys, output):
    resource = pytest.importorskip("resource")
    analyze(f"reviews.csv -o {output} --report out.html")
    before = {name: Path(name).read_bytes() for name in os.listdir()}
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    for size in (5000, len(before["out.html"]) - 100):
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
        try:
            with pytest.raises(SystemExit):
                analyze(f"reviews.csv -o {output} --report out.html --keep id")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        blamed = [f"Error: {name}: {os.strerror(errno.EFBIG)}" for name in (output, "out.html")]
        assert capsys.readouterr().err.splitlines()[-1] in blamed
        assert {name: Path(name).read_bytes() for name in os.listdir() if "resume" not in name} == before


def test_a_terminal_gets_a_progress_bar_and_colour():
    ours, theirs = pytest.importorskip("pty").openpty()
    shown = b""
    with subprocess.Popen(
        [sys.executable, "-m", "mcx", "analyze", "reviews.csv"], stdout=theirs, stderr=theirs
    ):
        os.close(theirs)
        with contextlib.suppress(OSError):  # how Linux says that the other end is closed
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert b"0/54" in shown
    assert b"\x1b[1m53 reviews" in shown


def test_themes_are_shown_saved_and_used_again(capsys):
    for name, seed in (("first.txt", 0), ("next.txt", 1)):
        Path(name).write_text("\n".join([*shop.reviews(200, seed)[0], "N/A"]))
    Path("frame.csv").write_text("Theme,Words\nShipping,parcel; delivery\n")
    analyze("first.txt -o first.jsonl --themes frame.csv --neutral --no-opinions --save-model model.mcx")
    shown = capsys.readouterr().out
    assert all(
        words in shown
        for words in ("Top problems", "Shipping", "refund", "fit no theme", "1 more gave no answer")
    )
    assert "Likes" not in shown
    analyze("first.txt -o again.jsonl --model model.mcx")
    assert Path("again.jsonl").read_bytes() == Path("first.jsonl").read_bytes()
    analyze("next.txt -o next.jsonl --model model.mcx")
    expected = mcx.load("model.mcx").analyze(Path("next.txt").read_text().split("\n"))
    assert [[each["themes"] for each in record["statements"]] for record in records("next.jsonl")] == [
        [each.themes for each in review.statements] for review in expected
    ]
    with pytest.raises(SystemExit):
        analyze("next.txt --model model.mcx --themes frame.csv")
    said = capsys.readouterr().err
    assert "leave out --themes" in said
    assert "no opinions or aspects, since model.mcx was saved without them" in said
    for arguments in ("--model model.mcx", "--no-opinions"):
        with pytest.raises(SystemExit):
            analyze(f"next.txt {arguments} --aspects {EXAMPLES / 'aspects.json'}")
        assert "--aspects needs opinions" in capsys.readouterr().err


def test_the_terminal_says_what_it_leaves_out_and_when_many_problems_move_together(capsys, monkeypatch):
    monkeypatch.setattr("mcx.report.terminal.SHOWN_SLICES", 4)
    problems = [text for texts in shop.PROBLEMS.values() for text in texts]
    texts = [f"{text} {when}" for when in shop.CIRCUMSTANCES for text in problems] * 2
    rows = [(f"2021-{1 + row % 12:02}-01", f"Lovely, item {row}.") for row in range(len(texts))]
    rows += [(f"2022-{1 + row % 12:02}-01", text) for row, text in enumerate(texts)]
    with open("dated.csv", "w", newline="") as file:
        csv.writer(file).writerows([("day", "review"), *rows])
    analyze("dated.csv --date-column day --no-opinions -o a.csv --report b.html --summary c.json")
    shown, said = capsys.readouterr()
    assert "By day (the last 4 of 8)" in shown
    assert "So many move together" in shown
    assert "Wrote a.csv, b.html and c.json." in said


def test_too_few_reviews_for_themes_are_pointed_out(capsys):
    Path("in.txt").write_text("The lid broke.\nGood\n")
    analyze("in.txt")
    assert "Discovering themes takes 50 texts" in capsys.readouterr().err
