"""Options and output that several commands share."""

import json
from collections.abc import Callable, Iterable
from dataclasses import asdict
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from mcx.evaluation.table import Table

INPUT_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
INPUT_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
OUTPUT_FILE = click.Path(dir_okay=False, path_type=Path)

jobs_option = click.option("--jobs", type=int, default=-1, help="Threads to use.  [default: all cores]")
json_option = click.option("--json", "json_path", type=OUTPUT_FILE, help="Also write the tables as JSON.")
data_option = click.option(
    "--data", type=INPUT_FOLDER, envvar="MCX_DATA", required=True, show_envvar=True, help="The corpus folder."
)


def together(*options: Callable[..., Any]) -> Callable[..., Any]:
    """Make one decorator of several options."""
    return lambda command: reduce(lambda decorated, option: option(decorated), reversed(options), command)


def say(message: object, prefix: str = "") -> None:
    """Print one line on standard error. A message may quote a user's file, so it is made harmless."""
    line = " ".join(str(message).split())
    click.echo(prefix + "".join(char if char.isprintable() else "?" for char in line), err=True)


def print_tables(tables: Iterable["Table"], json_path: Path | None) -> None:
    """Print each table as soon as it is ready."""
    from mcx._files import replacing

    printed = []
    for table in tables:
        click.echo(f"{table}\n")
        printed.append(asdict(table))
    if json_path is not None:
        with replacing(json_path) as file:
            file.write(json.dumps(printed, indent=1).encode())


def named_model(kind: Any, name: str | None, part: str) -> Any:
    """The bundled model of that `kind`, or the one in a file, which may be that `part` of a saved analyser."""
    from mcx._archive import load, load_as
    from mcx.analysis.analyzer import Analyzer

    if name is None or name == "bundled":
        return kind.pretrained()
    model = load(name)
    if isinstance(model, Analyzer):
        model = getattr(model._models, part)
    return model if isinstance(model, kind) else load_as(kind, name)  # which says what is wrong
