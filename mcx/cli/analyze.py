"""``mcx analyze``."""

import shutil
import sys
from dataclasses import fields
from typing import Any

import click

from mcx.cli.options import INPUT_FILE, OUTPUT_FILE, jobs_option, say
from mcx.cli.reading import TABLE_FILE, reading_options

_STYLES: dict[str, dict[str, Any]] = {
    "heading": {"bold": True},
    "positive": {"fg": "blue"},
    "negative": {"fg": "yellow"},
}


@click.command(short_help="Find the top problems, requests and strengths in a file of reviews.")
@click.argument("files", nargs=-1, required=True, type=TABLE_FILE)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True),
    help="Write a workbook (.xlsx), or a record for each row: .jsonl, .csv, .parquet, or - for standard output.",
)
@click.option("--report", type=OUTPUT_FILE, help="Write the report, one HTML file.")
@click.option("--summary", type=OUTPUT_FILE, help="Write the report's figures, as JSON.")
@click.option("--id-column", metavar="COLUMN", help="Cite each review by your own id.")
@click.option("--keep", metavar="COLUMN", multiple=True, help="Copy a column to the output. Repeatable.")
@click.option("--group-by", metavar="COLUMN", help="Compare products, or any other groups.")
@click.option("--group-by-file", is_flag=True, help="Compare the FILES.")
@click.option("--date-column", metavar="COLUMN", help="Show what is new, rising or falling.")
@click.option("--day-first/--month-first", default=None, help="How to read a date such as 01/02/2024.")
@click.option("--rating-column", metavar="COLUMN", help="Show what each problem costs in stars.")
@click.option("--aspects", type=INPUT_FILE, help='Your own aspects, as JSON: {"battery": ["charge"]}.')
@click.option("--themes", type=INPUT_FILE, help="Your own themes: JSON, or a table of names and their words.")
@click.option("--save-model", type=OUTPUT_FILE, help="Keep the adapted models and the themes, for --model.")
@click.option("--model", type=INPUT_FILE, help="Use the models and themes that --save-model kept.")
@click.option("--neutral", is_flag=True, help="Give the sentiment a third class, neutral.")
@click.option(
    "--opinions/--no-opinions",
    default=True,
    help="Find opinions and aspects too, which takes most of the time.",
)
@reading_options
@click.option(
    "--complaint-column", metavar="NAME", multiple=True, help="Read a column that holds complaints."
)
@click.option("--request-column", metavar="NAME", multiple=True, help="Read a column that holds requests.")
@click.option("--praise-column", metavar="NAME", multiple=True, help="Read a column that holds praise.")
@click.option(
    "--hints/--no-hints", default=True, help="Take a name such as cons as saying so.  [default: hints]"
)
@click.option("--sentiment-model", type=INPUT_FILE, help="A model from `mcx train sentiment`.")
@click.option("--target-model", type=INPUT_FILE, help="A model from `mcx train targets`.")
@click.option(
    "--adapt/--no-adapt",
    default=True,
    help="Learn from these reviews, and discover their themes.  [default: adapt]",
)
@click.option("--seed", type=int, default=0, help="Chooses the sample for adaptation.")
@jobs_option
@click.option("--scheduler", metavar="ADDRESS", help="Run the models on this Dask cluster.")
@click.option("--resume", is_flag=True, help="Go on from where an interrupted run stopped.")
def analyze(**options: Any) -> None:
    """Find the sentiment of each review in the FILES, and its complaints, requests and praise.

    A file is CSV, TSV, Excel, JSON, JSON Lines, Parquet or plain text, packed or not; - is standard input.
    """
    from mcx.jobs.inputs import Inputs
    from mcx.jobs.job import Job
    from mcx.report.terminal import summary_lines
    from mcx.tables.source import Reading

    options["reading"] = {field.name: options.pop(field.name) for field in fields(Reading)}
    inputs = Inputs(**{field.name: options.pop(field.name) for field in fields(Inputs)})
    job = Job(inputs, **options)
    bar = _ProgressBar()
    try:
        overview = job.run(bar.show)
    finally:
        bar.close()

    stream = sys.stderr if job.output in ("-", "/dev/stdout") else sys.stdout
    for line in summary_lines(overview, _paint if stream.isatty() else None):
        encoding = stream.encoding or "utf-8"
        click.echo(line.encode(encoding, "replace").decode(encoding), file=stream)
    if written := [
        str(path) for path in (job.output, job.report, job.summary, job.save_model) if path and path != "-"
    ]:
        say(f"Wrote {', '.join([*written[:-2], ' and '.join(written[-2:])])}.")


def _paint(text: str, role: str) -> str:
    return click.style(text, **_STYLES[role])


class _ProgressBar:
    """Shown only on a terminal, and only while rows are being analysed."""

    def __init__(self) -> None:
        self._bar: Any = None

    def show(self, done: int, total: int) -> None:
        if not sys.stderr.isatty():
            return
        if self._bar is None:
            from tqdm import tqdm

            columns, lines = shutil.get_terminal_size()  # tqdm shows nothing if a terminal reports no size
            self._bar = tqdm(
                total=total, desc="Analysing", unit=" rows", leave=False, ncols=columns - 1, nrows=lines
            )
        self._bar.update(done - self._bar.n)
        if done == total:
            self.close()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
