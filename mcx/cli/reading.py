"""The options of every command that reads a user's table."""

import click

from mcx.cli.options import together

TABLE_FILE = click.Path(exists=True, dir_okay=False, allow_dash=True)
FORMATS = ("csv", "tsv", "excel", "json", "jsonl", "parquet", "text")

# ``text_column``, ``rating_scale``, and the fields of `mcx.tables.source.Reading`.
reading_options = together(
    click.option(
        "--text-column",
        metavar="NAME",
        multiple=True,
        help="A column of text. Repeatable.  [default: found for you]",
    ),
    click.option(
        "--rating-scale", metavar="SCALE", help="Such as 1-5, 1-7, nps or Poor,Fair,Good.  [default: found]"
    ),
    click.option("--encoding", metavar="NAME", help="Such as cp1252.  [default: utf-8]"),
    click.option("--format", type=click.Choice(FORMATS), help="The input's format, if its name misleads."),
    click.option("--separator", metavar="CHAR", help="What separates the fields of a CSV file."),
    click.option("--header/--no-header", default=None, help="Whether the first row names the columns."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook.  [default: the longest]"),
    click.option("--backslash-quotes", is_flag=True, help='A quote inside a CSV field is written as \\".'),
    click.option(
        "--skip-bad-rows", is_flag=True, help="Leave out rows that cannot be read, and list their lines."
    ),
)
