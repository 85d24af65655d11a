"""Measure everything and write docs/results.md: ``python benchmarks/results.py [JOB ...]``.

Naming jobs runs only those, and keeps the page's other sections as they are.
"""

import json
import os
import platform
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from charts import accuracy_chart, speed_chart
from cpuinfo import get_cpu_info

from mcx.evaluation.table import Table

ROOT = Path(__file__).resolve().parent.parent
FOLDER, DOCS = ROOT / "build" / "results", ROOT / "docs"
DOMAINS = " ".join(f"$MCX_DATA/dmaste/{name}" for name in ("book", "grocery", "pet", "toy"))
ACCURACY = {
    "statements": ("Statements", "python benchmarks/statement_tables.py"),
    "themes": ("Themes", "python benchmarks/theme_tables.py"),
    "report": ("The report's statistics", "python benchmarks/report_tables.py"),
    "sentiment": ("Sentiment across domains", "mcx evaluate sentiment --data $MCX_DATA --ablation"),
    "markov": ("The published Markov chain", "mcx evaluate sentiment --data $MCX_DATA --method paper"),
    "targets": ("Opinions and syntax", "mcx evaluate targets --data $MCX_DATA --parser spacy"),
    "wider-targets": ("Opinions outside shopping", "python benchmarks/target_tables.py"),
    "jakob": ("The published target extractor", f"mcx evaluate targets --paper {DOMAINS}"),
}
SPEED = {
    "statements-speed": ("Statements and themes", "pytest benchmarks/test_statements.py"),
    "text-speed": ("Vectoriser and co-occurrence", "pytest benchmarks/test_text.py"),
    "sentiment-speed": ("Sentiment", "pytest benchmarks/test_sentiment.py"),
    "crf-speed": ("CRF", "pytest benchmarks/test_crf.py"),
    "targets-speed": ("Opinions", "pytest benchmarks/test_targets.py"),
    "analyze-speed": ("Files, scale and Dask", "pytest benchmarks/test_analyze.py"),
}
JOBS = ACCURACY | SPEED
INTRODUCTION = """\
# Results

`make results` measures everything here and writes this page. `MCX_DATA` names the folder of
[public corpora](contributing.md#corpora). Figures marked *published* are other people's; the rest were measured.
`python benchmarks/results.py JOB` measures one section again.
Figures marked *development* come from data on which settings were chosen.

Each table of speeds names its machine, and the project's goal for each figure. A shared machine's speed varies from
minute to minute, so each peer is timed in the same run as mcx, and the ratios say more than the seconds. The compile
cache is warm unless a row says otherwise.
"""


def measured(job: str) -> str:
    """Run a job, and return its section of the page."""
    title, command = JOBS[job]
    path = FOLDER / f"{job}.json"
    program, *arguments = (
        f"{command} {'--json' if job in ACCURACY else '-q -s --benchmark-quiet --benchmark-json'}".split()
    )
    subprocess.run(
        [Path(sys.executable).with_name(program), *map(os.path.expandvars, arguments), path],
        cwd=ROOT,
        env=os.environ | {"OMP_WAIT_POLICY": "passive"} if job in ACCURACY else None,  # they share the cores
        check=True,
    )
    results = json.loads(path.read_text("utf-8"))
    if job in ACCURACY:
        return "\n\n".join(
            [
                f"### {title}",
                f"The job `{job}` runs `{command}`.",
                *(f"#{Table(**table)}".strip() for table in results),
            ]
        )
    machine = f"{os.cpu_count()} virtual cores of an {get_cpu_info()['brand_raw']}, Python {platform.python_version()}"
    rows = [
        speed_row(each) for test in results["benchmarks"] for each in test["extra_info"].get("figures", [])
    ]
    return str(
        Table(
            title,
            ["Measure", "Result", "Goal", "Peer", "Detail"],
            rows,
            f"The job `{job}` runs `{command}`, on {machine}.",
        )
    )


def speed_row(figure: dict) -> list:
    value, least, most = figure["value"], figure["at_least"], figure["at_most"]
    target = f"≥ {least}" if least is not None else f"≤ {most}" if most is not None else ""
    missed = (least is not None and value < least) or (most is not None and value > most)
    shown = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    result = shown + ("×" if figure["unit"] == "×" else f" {figure['unit']}")
    return [figure["measure"], result, target + " **missed**" * missed, figure["peer"], figure["detail"]]


def present_sections() -> dict[str, str]:
    """The page's sections, by their job."""
    found = re.findall(
        r"^(### (.*?)\n.*?)(?=^#{2,3} |\Z)", (DOCS / "results.md").read_text("utf-8"), re.M | re.S
    )
    by_title = {title: section for section, title in found}
    return {job: by_title[title] for job, (title, _) in JOBS.items() if title in by_title}


def first_table(section: str, start: str = "") -> Table:
    """Read back a section's first table whose title has that `start`, with its cells as text."""
    title, lines = re.search(rf"^#+ ({re.escape(start)}.*)\n\n((?:\|.*\n?)+)", section, re.M).groups()
    columns, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines.splitlines())
    return Table(title, columns, rows)


def headlines(sections: dict[str, str]) -> str:
    """Fill in headlines.tsv, where ``{job|table|row|column}`` names a figure by how each of those starts."""

    def figure(found: re.Match) -> str:
        job, title, row, column = found[1].split("|")
        table = first_table(sections[job], title)
        cells = next((each for each in table.rows if each[0].startswith(row)), None)
        return (
            next(cell for name, cell in zip(table.columns, cells, strict=True) if name.startswith(column))
            if cells
            else "?"
        )

    text = re.sub(r"\{(.*?)\}", figure, Path(__file__).with_name("headlines.tsv").read_text("utf-8"))
    columns, *rows = (line.split("\t") for line in text.splitlines())
    note = "Each accuracy here is against people's labels. The tables below give each figure's method."
    return str(Table("Headlines", columns, rows, note)).removeprefix("#")


def write_page(sections: dict[str, str]) -> None:
    speed_chart([row for job in SPEED for row in first_table(sections[job]).rows], DOCS / "speed.svg")
    panels = {"sentiment": ["TF-IDF + LR", "Adapted", "Unadapted"], "targets": ["Seen", "Unseen"]}
    accuracy_chart(
        [(first_table(sections[job]), names) for job, names in panels.items()], DOCS / "accuracy.svg"
    )
    parts = [
        INTRODUCTION,
        headlines(sections),
        "## Speed and memory",
        "![Each speed-up over its peer](speed.svg)",
        *map(sections.get, SPEED),
    ]
    parts += ["## Accuracy", "![Accuracy beside the baselines](accuracy.svg)", *map(sections.get, ACCURACY)]
    (DOCS / "results.md").write_text("\n\n".join(part.strip() for part in parts) + "\n", "utf-8")


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    if unknown := set(sys.argv[1:]) - set(JOBS):
        sys.exit(f"There is no job {unknown.pop()!r}; choose from {', '.join(JOBS)}")
    wanted = sys.argv[1:] or list(JOBS)
    # Accuracy does not mind a busy machine, so those jobs share it. Each speed has it to itself.
    scored, timed = ([name for name in wanted if name in group] for group in (ACCURACY, SPEED))
    with ThreadPoolExecutor(2) as pool:
        for name, section in zip(scored, pool.map(measured, scored), strict=True):
            write_page(present_sections() | {name: section})
    for name in timed:
        write_page(present_sections() | {name: measured(name)})
