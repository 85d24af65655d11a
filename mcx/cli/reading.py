"""The options of every command that reads a user's table."""

import click

from mcx.cli.options import together

TABLE_FILE = click.Path(exists=True, dir_okay=False, allow_dash=True)
FORMATS = ("csv", "tsv", "excel", "json", "jsonl", "parquet", "text")

# ``text_column``, and the fields of `mcx.tables.source.Reading`.
reading_options = together(
    click.option("--text-column", metavar="NAME", help="The column of reviews.  [default: found for you]"),
    click.option("--encoding", metavar="NAME", help="Such as cp1252 or utf-16.  [default: utf-8]"),
    click.option("--format", type=click.Choice(FORMATS), help="The input's format, if its name misleads."),
    click.option("--separator", metavar="CHAR", help="What separates the fields of a CSV file."),
    click.option("--header/--no-header", default=None, help="Whether the first row names the columns."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook.  [default: the longest]"),
)
