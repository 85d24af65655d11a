"""``mcx train parser`` and ``mcx evaluate parser``."""

from pathlib import Path

import click

from mcx.cli.options import INPUT_FILE, OUTPUT_FILE, jobs_option, json_option, print_tables


@click.command("parser")
@click.argument("treebanks", nargs=-1, required=True, type=INPUT_FILE)
@click.option("-o", "--output", type=OUTPUT_FILE, required=True, help="Where to save the model.")
@click.option(
    "--texts", type=INPUT_FILE, help="A file of unlabelled texts, from which to learn word classes."
)
@jobs_option
def train(treebanks: tuple[Path, ...], output: Path, texts: Path | None, jobs: int) -> None:
    """Train a tagger, chunker and parser on CoNLL-U treebanks."""
    from mcx._files import refuse_overwrite
    from mcx.syntax.parser import Parser
    from mcx.tables.labelled import read_texts

    refuse_overwrite(output, *treebanks, texts)
    Parser(n_jobs=jobs).fit(treebanks, texts=None if texts is None else read_texts(texts)).save(output)
    click.echo(f"Saved {output}.", err=True)


@click.command("parser")
@click.argument("treebanks", nargs=-1, required=True, type=INPUT_FILE)
@click.option("--model", type=INPUT_FILE, help="A saved parser.  [default: the bundled one]")
@json_option
def evaluate(treebanks: tuple[Path, ...], model: Path | None, json_path: Path | None) -> None:
    """Score a parser on CoNLL-U treebanks, as written and as if typed in a hurry."""
    from mcx._files import refuse_overwrite
    from mcx.evaluation.syntax import parser_table
    from mcx.syntax.parser import load_parser

    refuse_overwrite(json_path, *treebanks, model)
    print_tables([parser_table(load_parser(model), treebanks)], json_path)
