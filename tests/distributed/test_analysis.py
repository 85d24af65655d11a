import csv
import itertools
import os
import socket
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import mcx
from mcx.analysis import batches
from mcx.cli.main import main

dask, LocalCluster = pytest.importorskip("dask"), pytest.importorskip("distributed").LocalCluster
dd = pytest.importorskip("dask.dataframe")
db = pytest.importorskip("dask.bag")

with open(Path(__file__).parents[1] / "reference/made-up-reviews.csv", encoding="utf-8", newline="") as file:
    EXAMPLES = [row["review"] for row in csv.DictReader(file)]
TEXTS = [None, *(f"{first} {second}" for first, second in itertools.product(EXAMPLES[:20], EXAMPLES[30:]))]
FRAME = pd.DataFrame({"id": range(len(TEXTS)), "Review": TEXTS})


@pytest.fixture(scope="module")
def local():
    return mcx.analyze(TEXTS)


def assert_same(folder, summary, local):
    def span(found):
        return found and (found["start"], found["end"])

    assert all(name.endswith(".parquet") for name in os.listdir(folder))
    for record, review in zip(pq.read_table(folder).to_pylist(), local, strict=True):
        assert (record["row"], record["text"], record["sentiment"], record["probability"]) == review[:4]
        opinions = [
            (span(o["target"]), span(o["expression"]), o["polarity"], o["confidence"])
            for o in record["opinions"]
        ]
        assert opinions == review.opinions
        fields = ("kind", "confidence", "general", "themes", "column")
        assert [(span(each), *map(each.get, fields)) for each in record["statements"]] == review.statements
    assert summary.rows == len(local)
    assert summary.aspects() == local.aspects()
    assert summary.themes() == local.themes()
    assert len(summary.themes()) > 3


def test_a_dataframe_with_an_empty_partition(client, local, tmp_path):
    parts = [FRAME[:0], FRAME[:1], FRAME[1:300], FRAME[300:]]
    frame = dd.concat([dd.from_pandas(part, npartitions=1) for part in parts])
    summary = mcx.distributed.analyze(frame, tmp_path / "out", text_column="review", keep=["id"])
    assert_same(tmp_path / "out", summary, local)
    assert pq.read_table(tmp_path / "out")["id"].to_pylist() == list(FRAME["id"])


@pytest.mark.parametrize("kind", ["texts", "series"])
def test_other_collections(client, local, tmp_path, kind):
    collection = {
        "texts": db.from_sequence(TEXTS, npartitions=9).map(lambda text: text),
        "series": dd.from_pandas(FRAME, npartitions=3)["Review"],
    }[kind]
    assert_same(tmp_path, mcx.distributed.analyze(collection, tmp_path), local)


def test_a_fitted_analyzer(client, local, tmp_path):
    analyzer = mcx.Analyzer().fit(TEXTS)
    assert_same(
        tmp_path, mcx.distributed.analyze(db.from_sequence(TEXTS, 200), tmp_path, analyzer=analyzer), local
    )


def test_a_worker_that_dies_partway(client, local, tmp_path):
    died, tester = tmp_path / "died", os.getpid()

    class Fatal:
        """A kept cell that ends the first worker to write it."""

        def __str__(self):
            if os.getpid() != tester and not died.exists():
                died.touch()
                os._exit(1)
            return "fatal"

    items = [{"id": Fatal() if row == 300 else row, "text": text} for row, text in enumerate(TEXTS)]
    summary = mcx.distributed.analyze(db.from_sequence(items, npartitions=6), tmp_path / "out", keep=["id"])
    assert died.exists()
    assert_same(tmp_path / "out", summary, local)


def test_the_output_appears_whole_or_not_at_all(client, tmp_path):
    def fail_late(partition):
        if list(tmp_path.iterdir()):
            raise OSError("the source went away")
        return partition

    bag = db.from_sequence(TEXTS, npartitions=2)
    with pytest.raises(OSError, match="went away"):
        mcx.distributed.analyze(bag.map_partitions(fail_late), tmp_path / "out")
    assert not list(tmp_path.iterdir())
    (tmp_path / "old.parquet").write_text("old")
    with pytest.raises(FileExistsError):
        mcx.distributed.analyze(bag, tmp_path)


def test_the_command_writes_the_same_bytes_through_a_scheduler(cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(batches, "BATCH_ROWS", 40)
    FRAME.to_csv("in.csv", index=False)
    main(["analyze", "in.csv", "-o", "a.jsonl", "--report", "a.html"])
    monkeypatch.delattr("mcx.analysis.pipeline.stream_blocks")  # so that nothing can run here
    main(
        ["analyze", "in.csv", "-o", "b.jsonl", "--report", "b.html", "--scheduler", cluster.scheduler_address]
    )
    for suffix in ("jsonl", "html"):
        assert Path(f"a.{suffix}").read_bytes() == Path(f"b.{suffix}").read_bytes()


def test_a_scheduler_that_is_not_there(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("mcx.distributed.remote.CONNECT_SECONDS", 0.3)
    FRAME.to_csv(tmp_path / "in.csv", index=False)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(SystemExit):
            main(
                ["analyze", str(tmp_path / "in.csv"), "--scheduler", f"127.0.0.1:{reserved.getsockname()[1]}"]
            )
    assert "cannot reach a Dask scheduler" in capsys.readouterr().err.splitlines()[-1]


@pytest.mark.parametrize("known", [True, False])
def test_kept_columns_keep_their_types_and_both_sides_are_read(tmp_path, known):
    frame = pd.DataFrame({"pros": ["The view"] * 4, "cons": "Parking", "code": [3, 3, 5, 7]})
    frame["tags"], frame["mixed"] = [None, None, np.array(["b", "c"]), []], [1, 2, "x", "y"]
    with dask.config.set({"dataframe.convert-string": False}):
        table = dd.from_pandas(frame, npartitions=2).astype({"code": "category"})
    table = table.categorize(["code"]) if known else table
    mcx.distributed.analyze(table, tmp_path, keep=["code", "tags", "mixed"])
    written = pq.read_table(tmp_path).to_pydict()
    assert (written["code"], written["tags"]) == ([3, 3, 5, 7], [None, None, ["b", "c"], []])
    assert written["mixed"] == ["1", "2", "x", "y"]
    assert [each["column"] for each in written["statements"][0]] == ["pros", "cons"]


def test_a_lost_scheduler_gets_one_line(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(batches, "BATCH_ROWS", 10)
    FRAME.to_csv("in.csv", index=False)
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with LocalCluster(n_workers=1, threads_per_worker=1, **options) as doomed:
        address = doomed.scheduler_address
        monkeypatch.setattr("mcx.report.ledger.Ledger.add", lambda *_: doomed.close())
        with pytest.raises(SystemExit):
            main(["analyze", "in.csv", "-o", "out.jsonl", "--no-adapt", "--scheduler", address])
    assert capfd.readouterr().err.endswith(
        f"--resume to go on.\nError: lost the Dask scheduler at {address}\n"
    )
