"""Print an accuracy job's tables, as ``mcx evaluate`` does."""

from collections.abc import Callable, Iterable
from pathlib import Path

import click

from mcx.cli.options import data_option, json_option, print_tables
from mcx.evaluation.table import Table


def main(tables: Callable[[Path], Iterable[Table]]) -> None:
    @click.command()
    @data_option
    @json_option
    def command(data: Path, json_path: Path | None) -> None:
        print_tables(tables(data), json_path)

    command()
