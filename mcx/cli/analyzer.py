"""``mcx train analyzer``."""

from pathlib import Path

import click

from mcx.cli.options import INPUT_FILE, OUTPUT_FILE, say


@click.command(short_help="Teach an analyser the statements that you corrected.")
@click.argument("file", type=INPUT_FILE)
@click.option(
    "--model", type=INPUT_FILE, required=True, help="The analyser, from `mcx analyze --save-model`."
)
@click.option("-o", "--output", type=OUTPUT_FILE, required=True, help="Where to save the new analyser.")
@click.option("--encoding", help="Of a text file that is not UTF-8.")
def train(file: Path, model: Path, output: Path, encoding: str | None) -> None:
    """Learn from the kinds and themes that were corrected in FILE, and keep what was known.

    FILE is the workbook from `mcx analyze -o FILE.xlsx`, or any table with the columns text, and kind or theme.
    """
    from mcx._archive import load_as
    from mcx._files import refuse_overwrite
    from mcx.analysis.analyzer import Analyzer
    from mcx.report.corrections import read_corrections

    refuse_overwrite(output, file)
    analyzer = load_as(Analyzer, model)
    known = [info.name for info in analyzer.themes_]
    reading = {"encoding": encoding} if encoding else {}
    texts, kinds, themes = zip(*read_corrections(file, analyzer.themes_, **reading), strict=True)
    analyzer.update(texts, kinds, themes).save(output)
    counts = [len(each) - each.count(None) for each in (kinds, themes)]
    click.echo("Learned {:,} corrected kinds and {:,} corrected themes.".format(*counts), err=True)
    if new := [name for name in dict.fromkeys(themes) if name and name not in known]:
        say(f"New themes: {', '.join(map(repr, new))}.")
    say(f"Wrote {output}.")
