"""Measure everything and write docs/results.md: ``python benchmarks/results.py [JOB ...]``.

Each job leaves its JSON in build/results. Naming jobs runs only those, and reuses the others' files.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

from charts import accuracy_chart, speed_chart

from mcx.evaluation.table import Table

ROOT = Path(__file__).resolve().parent.parent
FOLDER, DOCS = ROOT / "build" / "results", ROOT / "docs"
DOMAINS = " ".join(f"$MCX_DATA/dmaste/{name}" for name in ("book", "grocery", "pet", "toy"))
ACCURACY = {
    "sentiment": ("Sentiment across domains", "mcx evaluate sentiment --data $MCX_DATA --ablation"),
    "markov": ("The published Markov chain", "mcx evaluate sentiment --data $MCX_DATA --method paper"),
    "targets": ("Opinions and syntax", "mcx evaluate targets --data $MCX_DATA --parser spacy"),
    "jakob": ("The published target extractor", f"mcx evaluate targets --paper {DOMAINS}"),
}
SPEED = {
    "text-speed": ("Vectoriser and co-occurrence", "pytest benchmarks/test_text.py"),
    "sentiment-speed": ("Sentiment", "pytest benchmarks/test_sentiment.py"),
    "crf-speed": ("CRF", "pytest benchmarks/test_crf.py"),
    "targets-speed": ("Opinions", "pytest benchmarks/test_targets.py"),
    "analyze-speed": ("Files, scale and Dask", "pytest benchmarks/test_analyze.py"),
}
INTRODUCTION = """\
# Results

`make results` measures everything here and writes this page. `MCX_DATA` names the folder of
[public corpora](contributing.md#corpora). Figures marked *published* are other people's; the rest were measured.
Figures marked *development* come from data on which settings were chosen.

Hardware: {hardware}. Its speed varies from minute to minute, so each peer is timed in the same run as mcx, and the
ratios say more than the seconds. The compile cache is warm unless a row says otherwise.
"""


def run(job: str) -> None:
    option = "--json" if job in ACCURACY else "-q -s --benchmark-quiet --benchmark-json"
    program, *arguments = f"{(ACCURACY | SPEED)[job][1]} {option}".split()
    command = [
        Path(sys.executable).with_name(program),
        *map(os.path.expandvars, arguments),
        FOLDER / f"{job}.json",
    ]
    subprocess.run(command, cwd=ROOT, check=True)


def read(job: str):
    return json.loads((FOLDER / f"{job}.json").read_text("utf-8"))


def figures_of(job: str) -> list[dict]:
    return [figure for test in read(job)["benchmarks"] for figure in test["extra_info"].get("figures", [])]


def speed_table(job: str) -> Table:
    title, command = SPEED[job]
    rows = []
    for figure in figures_of(job):
        value, least, most = figure["value"], figure["at_least"], figure["at_most"]
        target = f"≥ {least}" if least is not None else f"≤ {most}" if most is not None else ""
        missed = (least is not None and value < least) or (most is not None and value > most)
        shown = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
        measured = shown + ("×" if figure["unit"] == "×" else f" {figure['unit']}")
        rows.append(
            [figure["measure"], measured, target + " **missed**" * missed, figure["peer"], figure["detail"]]
        )
    return Table(title, ["Measure", "Result", "Target", "Peer", "Detail"], rows, f"`{command}`")


def page() -> str:
    machine = read(next(iter(SPEED)))["machine_info"]
    hardware = f"{machine['cpu']['count']} virtual cores of an {machine['cpu']['brand_raw']}"
    parts = [
        INTRODUCTION.format(hardware=f"{hardware}, {machine['system']}, Python {machine['python_version']}")
    ]
    parts += ["## Speed and memory", "![Each speed-up over its peer](speed.svg)", *map(speed_table, SPEED)]
    parts += ["## Accuracy", "![Accuracy beside the baselines](accuracy.svg)"]
    for job, (title, command) in ACCURACY.items():
        parts += [f"### {title}", f"`{command}`", *(f"#{Table(**table)}" for table in read(job))]
    return "\n\n".join(str(part).strip() for part in parts) + "\n"


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    jobs = [*ACCURACY, *SPEED]
    for name in sys.argv[1:] or jobs:
        if name not in jobs:
            sys.exit(f"There is no job {name!r}; choose from {', '.join(jobs)}")
        run(name)
    if missing := [name for name in jobs if not (FOLDER / f"{name}.json").exists()]:
        sys.exit(f"The page is not written until these have run too: {' '.join(missing)}")
    speed_chart([figure for name in SPEED for figure in figures_of(name)], DOCS / "speed.svg")
    panels = {"sentiment": ["TF-IDF + LR", "Adapted", "Unadapted"], "targets": ["Seen", "Unseen"]}
    accuracy_chart([(Table(**read(job)[0]), names) for job, names in panels.items()], DOCS / "accuracy.svg")
    (DOCS / "results.md").write_text(page(), "utf-8")
