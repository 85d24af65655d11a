"""``mcx train targets`` and ``mcx evaluate targets``."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mcx.cli.options import (
    INPUT_FILE,
    INPUT_FOLDER,
    OUTPUT_FILE,
    jobs_option,
    json_option,
    named_model,
    print_tables,
    say,
    together,
)

if TYPE_CHECKING:
    from mcx.evaluation.table import Table

FORMATS = ("jsonl", "semeval2014", "semeval2022", "triplets", "bio")
_shared_options = together(
    click.option("--format", type=click.Choice(FORMATS), help="The files' format.  [default: found for you]"),
    click.option(
        "--parser", metavar="FILE|spacy|stanza|none", help="The syntax.  [default: the bundled parser]"
    ),
    click.option(
        "--lexicon", type=INPUT_FILE, help="Opinion words, in place of the paper's given expressions."
    ),
    jobs_option,
)


def _parser_named(name: str | None) -> Any:
    from mcx.syntax.backends import SpacyParser, StanzaParser
    from mcx.syntax.parser import load_parser

    named = {"none": False, "spacy": SpacyParser(), "stanza": StanzaParser()}
    return named[name] if name in named else load_parser(name)


@click.command("targets")
@click.argument("files", nargs=-1, required=True, type=INPUT_FILE)
@click.option("-o", "--output", type=OUTPUT_FILE, required=True, help="The model file to write.")
@click.option("--model", metavar="FILE|bundled", help="Go on from this extractor, and keep what it knows.")
@click.option(
    "--features", default="rich", show_default=True, help="Or 'paper', or some of tk,pos,dLn,wDs,sSn."
)
@click.option("--target", type=INPUT_FILE, help="Unlabelled texts to adapt to.")
@click.option("--sentiment", type=INPUT_FILE, help="A sentiment model.  [default: the bundled one]")
@_shared_options
def train(
    files: tuple[Path, ...],
    output: Path,
    model: str | None,
    features: str,
    target: Path | None,
    sentiment: Path | None,
    format: str | None,
    parser: str | None,
    lexicon: Path | None,
    jobs: int,
) -> None:
    """Train an extractor on texts with marked opinions, such as corrected output of 'mcx analyze'."""
    from mcx._archive import load_as
    from mcx._files import refuse_overwrite
    from mcx.datasets.opinions import pooled, read_opinions
    from mcx.sentiment.classifier import SentimentClassifier
    from mcx.tables.labelled import read_texts
    from mcx.targets.extractor import TargetExtractor

    if model is not None and (features != "rich" or parser or sentiment or lexicon):
        raise click.UsageError("--model keeps its own features, parser, sentiment model and lexicon")
    refuse_overwrite(output, *files, target, sentiment, lexicon, parser)
    corpus = pooled(read_opinions(file, format) for file in files)
    unlabelled = None if target is None else read_texts(target)
    if model is None:
        extractor = TargetExtractor(
            features if "," not in features else tuple(name.strip() for name in features.split(",")),
            _parser_named(parser),
            sentiment=None if sentiment is None else load_as(SentimentClassifier, sentiment),
            lexicon=lexicon,
            n_jobs=jobs,
        ).fit(*corpus, X_target=unlabelled)
    else:
        extractor = named_model(TargetExtractor, model, "extractor")
        extractor = extractor if unlabelled is None else extractor.adapt(unlabelled)
        extractor = extractor.set_params(n_jobs=jobs).update(*corpus)
    extractor.save(output)
    count = sum(map(len, corpus.opinions))
    say(f"Saved {output}, trained on {count:,} opinions in {len(corpus.texts):,} texts.")


@click.command("targets")
@click.argument("corpora", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--model", metavar="FILE|bundled", help="The extractor to score.  [default: bundled]")
@click.option(
    "--without-determiners", is_flag=True, help="Take 'the' and the like off the CORPORA's targets."
)
@click.option("--paper", is_flag=True, help="Run the paper's ablation, baseline and cross-domain table.")
@click.option("--folds", type=int, default=10, show_default=True, help="With --paper.")
@click.option("--data", type=INPUT_FOLDER, help="The folder of public corpora: print the project's figures.")
@click.option("--dev", is_flag=True, help="With --data, use the development splits.")
@_shared_options
@json_option
def evaluate(
    corpora: tuple[Path, ...],
    model: str | None,
    without_determiners: bool,
    paper: bool,
    folds: int,
    data: Path | None,
    dev: bool,
    format: str | None,
    parser: str | None,
    lexicon: Path | None,
    jobs: int,
    json_path: Path | None,
) -> None:
    """Score opinion extraction. Each of the CORPORA is a file, or a folder of files, and is one domain."""
    from mcx._files import refuse_overwrite
    from mcx.datasets.opinions import pooled, read_opinions
    from mcx.datasets.reviews import read_lexicon
    from mcx.evaluation.opinions import model_table
    from mcx.experiments import targets_benchmark
    from mcx.experiments.targets_paper import paper_tables
    from mcx.targets.extractor import TargetExtractor

    if bool(corpora) == (data is not None):
        raise click.UsageError("give either CORPORA or --data")
    if without_determiners and not corpora:
        raise click.UsageError("--without-determiners is for CORPORA")
    if (parser and not (paper or data)) or (lexicon and not paper) or (model and (paper or data)):
        raise click.UsageError(
            "--model scores a saved model; --parser and --lexicon are for those trained here"
        )
    refuse_overwrite(json_path, *corpora, model, lexicon)
    suffixes = (".txt", ".json", ".jsonl", ".xml", ".conll", ".bio", ".tsv")
    domains = {}
    for path in corpora:
        files = (
            sorted(file for file in path.iterdir() if file.suffix in suffixes) if path.is_dir() else [path]
        )
        name = path.stem if [each.stem for each in corpora].count(path.stem) == 1 else str(path)
        corpus = pooled(read_opinions(file, format) for file in files)
        domains[name] = targets_benchmark.without_determiners(corpus) if without_determiners else corpus

    def tables() -> Iterator["Table"]:
        if data is not None:
            yield from targets_benchmark.benchmark_tables(
                data, "dev" if dev else "test", (parser and _parser_named(parser)) or None, jobs
            )
        elif paper:
            if not (syntax := _parser_named(parser)):
                raise click.UsageError("the paper's features need a parser")
            yield from paper_tables(
                domains, syntax, folds, None if lexicon is None else read_lexicon(lexicon), jobs
            )
        else:
            extractor = named_model(TargetExtractor, model, "extractor")
            extractor.set_params(n_jobs=jobs)
            yield model_table(
                "The extractor on each corpus, %", [(n, extractor, c) for n, c in domains.items()]
            )

    print_tables(tables(), json_path)
