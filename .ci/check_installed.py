"""Install mcx as users will, away from the checkout, and run the main job.

    python .ci/check_installed.py WHEEL [--git] [PYTHON ...]

The wheel is tried with the lowest declared dependencies, and under each other PYTHON with the newest.
``--git`` also installs the checkout's last commit by ``pip install git+file://...``.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LIBRARY_JOB = """
import mcx, pathlib, sys
package = pathlib.Path(mcx.__file__).parent
assert package.is_relative_to(sys.prefix), package
for name in ("py.typed", "_ext/tokenizer.pyi", "models/parser.md"):
    assert (package / name).exists(), name
crf = mcx.CRF(c2=0.1).fit([[{"w": "a"}, {"w": "b"}]], [["A", "B"]])
assert list(crf.predict_single([{"w": "a"}, {"w": "b"}])) == ["A", "B"]
paper = mcx.SentimentClassifier("paper").fit(["good fan", "bad fan"], ["+", "-"])
assert paper.predict(["good"]).tolist() == ["+"]
"""


def check(python: str, requirements: list[str]) -> None:
    print(f"Checking {' '.join(requirements)} under {python}", flush=True)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def run(program: str, *arguments: str) -> None:
            subprocess.run([folder / "env/bin" / program, *arguments], cwd=folder, check=True)

        subprocess.run([python, "-m", "venv", folder / "env"], check=True)
        run("pip", "install", "--quiet", "--no-compile", *requirements)
        shutil.copy(ROOT / "examples/reviews.csv", folder)
        run("mcx", "analyze", "reviews.csv", "-o", "out.jsonl", "--report", "report.html")
        run(
            "mcx",
            "analyze",
            "reviews.csv",
            "-o",
            "out.parquet",
            "--date-column",
            "date",
            "--report",
            "r.html",
        )
        records = [json.loads(line) for line in (folder / "out.jsonl").read_text("utf-8").splitlines()]
        assert {record["sentiment"] for record in records} >= {"positive", "negative"}
        assert any(opinion["target"] for record in records for opinion in record["opinions"])
        run("python", "-c", LIBRARY_JOB)


def main(wheel: str, *options: str) -> None:
    wheel = str(Path(wheel).resolve())
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    check(sys.executable, [wheel, *(requirement.replace(">=", "==") for requirement in declared)])
    for option in options:
        if option == "--git":
            check(sys.executable, [f"git+{ROOT.as_uri()}"])
        else:
            check(option, [wheel])


if __name__ == "__main__":
    main(*sys.argv[1:])
