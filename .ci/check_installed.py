"""Install mcx as users will, away from the checkout, and run the main job.

    python .ci/check_installed.py WHEEL [--git] [PYTHON ...]

The wheel is tried with the lowest declared dependencies, and then read-only under each PYTHON with the newest.
``--git`` also installs the checkout's last commit by ``pip install git+file://...``.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LIBRARY_JOB = """
import mcx, pandas, pathlib, sys
records = pandas.read_parquet("out.parquet")
assert set(records.sentiment) >= {"positive", "negative"}
assert any(opinion["target"] for opinions in records.opinions for opinion in opinions)
assert any(statement["kind"] == "complaint" for statements in records.statements for statement in statements)
assert mcx.ThemeModel(1).fit_predict(["late parcel", "the parcel was late"])[0]
package = pathlib.Path(mcx.__file__).parent
assert package.is_relative_to(sys.prefix), package
for name in ("py.typed", "_ext/tokenizer.pyi", "models/parser.md", "models/statements.md"):
    assert (package / name).exists(), name
crf = mcx.CRF(c2=0.1).fit([[{"w": "a"}, {"w": "b"}]], [["A", "B"]])
assert list(crf.predict_single([{"w": "a"}, {"w": "b"}])) == ["A", "B"]
paper = mcx.SentimentClassifier("paper").fit(["good fan", "bad fan"], ["+", "-"])
assert paper.predict(["good"]).tolist() == ["+"]
"""


def check(python: str, requirements: list[str], read_only: bool = False) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, environment, wrapper = Path(name), dict(os.environ), []

        def run(program: str, *arguments: str) -> None:
            command = [*wrapper, folder / "env/bin" / program, *arguments]
            subprocess.run(command, cwd=folder, env=environment, check=True)

        subprocess.run([python, "-m", "venv", folder / "env"], check=True)
        run("pip", "install", "--quiet", "--no-compile", *requirements)
        if read_only:
            subprocess.run(["chmod", "-R", "a-w", folder / "env"], check=True)
            environment = {"PATH": os.environ["PATH"], "HOME": str(folder / "env/no-such-home")}
            if os.geteuid() == 0:  # root ignores permissions unless it gives up the right to
                wrapper = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
        shutil.copy(ROOT / "examples/reviews.csv", folder)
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
        run("python", "-c", LIBRARY_JOB)
        assert any(folder.rglob("*.nbc")) != read_only, "the compile cache is written only where it can be"
    print(f"Checked {requirements[0]} under {python}{', read-only' * read_only}", flush=True)


def main(wheel: str, *options: str) -> None:
    wheel = str(Path(wheel).resolve())
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    check(sys.executable, [wheel, *(requirement.replace(">=", "==") for requirement in declared)])
    for option in options:
        if option == "--git":
            check(sys.executable, [f"git+{ROOT.as_uri()}"])
        else:
            check(option, [wheel], read_only=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
