"""``mcx train sentiment`` and ``mcx evaluate sentiment``."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mcx.cli.options import (
    INPUT_FOLDER,
    OUTPUT_FILE,
    jobs_option,
    json_option,
    named_model,
    print_tables,
    together,
)
from mcx.cli.reading import TABLE_FILE, reading_options

if TYPE_CHECKING:
    from mcx.evaluation.table import Table

log = logging.getLogger(__name__)

_labelled_options = together(
    click.option("--method", type=click.Choice(["adaptive", "paper"]), default="adaptive", show_default=True),
    click.option("--language", metavar="CODE", default="en", show_default=True, help="Such as de or ja."),
    click.option("--label-column", metavar="NAME", help="Labels or star ratings.  [default: found for you]"),
    click.option(
        "--stars/--no-stars", default=None, help="Whether the labels are ratings.  [default: found]"
    ),
    click.option("--neutral", is_flag=True, help="Keep middle ratings, as the class 'neutral'."),
    reading_options,
    jobs_option,
)


def _shares(context: click.Context, option: click.Parameter, text: str | None) -> dict[str, float] | None:
    if text is None:
        return None
    try:
        pairs = [item.rsplit("=", 1) for item in text.split(",")]
        return {label.strip(): float(share) for label, share in pairs}
    except ValueError:
        raise click.BadParameter("write it as negative=0.1,positive=0.9") from None


@click.command("sentiment")
@click.argument("files", nargs=-1, required=True, type=TABLE_FILE)
@click.option("-o", "--output", type=OUTPUT_FILE, required=True, help="The model file to write.")
@click.option("--target", type=TABLE_FILE, help="Unlabelled texts to adapt to.")
@click.option(
    "--target-column", metavar="NAME", help="The target's column of texts.  [default: found for you]"
)
@click.option("--prior", metavar="LABEL=SHARE,...", callback=_shares, help="The target's class balance.")
@_labelled_options
def train(
    files: tuple[str, ...],
    output: Path,
    target: str | None,
    target_column: str | None,
    prior: dict[str, float] | None,
    method: str,
    language: str,
    jobs: int,
    **reading: Any,
) -> None:
    """Train a classifier on texts with labels or star ratings. Each of the FILES is one domain."""
    from mcx._files import refuse_overwrite
    from mcx.sentiment.classifier import SentimentClassifier
    from mcx.tables.labelled import read_labelled, read_texts

    refuse_overwrite(output, *files, target)
    corpora = [read_labelled(file, **reading) for file in files]
    model = SentimentClassifier(method, language, prior, jobs).fit(
        [text for texts, _ in corpora for text in texts],
        [label for _, labels in corpora for label in labels],
        None if target is None else read_texts(target, target_column, encoding=reading["encoding"]),
        domains=[file for file, (texts, _) in zip(files, corpora, strict=True) for _ in texts],
    )
    model.save(output)
    shares = ", ".join(
        f"{share:.0%} {name}" for name, share in zip(model.classes_, model.target_prior_, strict=True)
    )
    log.info(
        f"Wrote {output}, trained on {sum(len(texts) for texts, _ in corpora):,} texts. It expects {shares}."
    )


@click.command("sentiment")
@click.argument("files", nargs=-1, type=TABLE_FILE)
@click.option("--model", metavar="FILE", help="Score this model, or 'bundled', on the FILES.")
@click.option("--data", type=INPUT_FOLDER, envvar="MCX_DATA", show_envvar=True, help="The corpus folder.")
@click.option("--ablation", is_flag=True, help="Also score the adaptive method without each of its parts.")
@json_option
@_labelled_options
def evaluate(
    files: tuple[str, ...],
    model: str | None,
    data: Path | None,
    ablation: bool,
    json_path: Path | None,
    method: str,
    language: str,
    jobs: int,
    **reading: Any,
) -> None:
    """Score a method within and across your labelled FILES, or without any, on the public corpora."""
    from mcx._files import refuse_overwrite
    from mcx.evaluation.sentiment_files import model_table, protocol_tables
    from mcx.sentiment.classifier import SentimentClassifier
    from mcx.tables.labelled import read_labelled

    refuse_overwrite(json_path, *files, model)
    if ablation and (files or method != "adaptive"):
        raise click.UsageError("--ablation is for the adaptive method on the public corpora")
    if not files:
        if model is not None or data is None:
            raise click.UsageError("give labelled FILES" + ("" if model else ", or --data or MCX_DATA"))
        print_tables(_corpus_tables(data, method, ablation, jobs), json_path)
        return
    domains = {file: read_labelled(file, **reading) for file in files}
    if model is None:
        print_tables(protocol_tables(SentimentClassifier(method, language, n_jobs=jobs), domains), json_path)
    else:
        loaded = named_model(SentimentClassifier, model, "sentiment")
        print_tables([model_table(loaded.set_params(n_jobs=jobs), domains)], json_path)


def _corpus_tables(data: Path, method: str, ablation: bool, jobs: int) -> Iterator["Table"]:
    from mcx.experiments.sentiment_ablation import ablation_table
    from mcx.experiments.sentiment_adaptive import adaptive_tables
    from mcx.experiments.sentiment_corpora import Corpora
    from mcx.experiments.sentiment_paper import paper_tables

    corpora = Corpora(data)
    yield from (paper_tables if method == "paper" else adaptive_tables)(corpora, jobs)
    if ablation:
        yield ablation_table(corpora, jobs)
