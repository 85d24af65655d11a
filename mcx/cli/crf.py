"""``mcx crf``: train and apply a CRF on files."""

import sys
from pathlib import Path
from typing import Any

import click

from mcx.cli.options import INPUT_FILE, OUTPUT_FILE, jobs_option, print_tables


@click.group()
def crf() -> None:
    """Label sequences with a conditional random field."""


@crf.command()
@click.argument("file", type=INPUT_FILE)
@click.option("-o", "--output", type=OUTPUT_FILE, required=True, help="Where to save the model.")
@click.option("--templates", type=INPUT_FILE, help="Feature templates, for a FILE of CoNLL columns.")
@click.option("--dev", type=INPUT_FILE, help="Held-out data, scored at each iteration.")
@click.option("--algorithm", default="lbfgs", show_default=True, help="lbfgs, l2sgd, ap, pa or arow.")
@click.option("--crfsuite", is_flag=True, help="Save the model in CRFsuite's format, for its own tagger.")
@click.option("--c1", default=0.0, show_default=True, help="The L1 penalty.")
@click.option("--c2", default=1.0, show_default=True, help="The L2 penalty.")
@click.option("--max-iterations", type=int, help="Stop after this many.")
@click.option("--min-freq", default=0.0, help="Drop features seen fewer times.")
@click.option("--all-possible-states", is_flag=True, help="Weigh unseen pairs of attribute and label too.")
@click.option("--all-possible-transitions", is_flag=True, help="Weigh unseen pairs of labels too.")
@click.option("-q", "--quiet", is_flag=True, help="Show no progress.")
@jobs_option
def train(
    file: Path,
    output: Path,
    templates: Path | None,
    dev: Path | None,
    crfsuite: bool,
    quiet: bool,
    jobs: int,
    **params: Any,
) -> None:
    """Train on FILE: CRFsuite's text format or, with --templates, CoNLL columns with the label last."""
    from mcx._files import refuse_overwrite
    from mcx.crf.estimator import CRF
    from mcx.datasets.columns import read_templates
    from mcx.jobs.tagging import fit_file

    if crfsuite and templates:
        raise click.UsageError(
            "CRFsuite's format holds no templates, so --crfsuite needs a FILE in its text format"
        )
    refuse_overwrite(output, file, templates, dev)
    if not output.resolve().parent.is_dir():
        raise FileNotFoundError(f"cannot write {output}: its folder does not exist")
    patterns = None if templates is None else read_templates(templates)
    model = fit_file(CRF(templates=patterns, verbose=not quiet, n_jobs=jobs, **params), file, dev)
    (model.to_crfsuite if crfsuite else model.save)(output)


@crf.command()
@click.argument("model", type=INPUT_FILE)
@click.argument("file", type=INPUT_FILE)
@click.option("-o", "--output", type=OUTPUT_FILE, help="Where to write.  [default: standard output]")
@click.option("--bio", is_flag=True, help="Allow only valid BIO.")
@click.option("--marginals", is_flag=True, help="Add the probability of each predicted label.")
@click.option(
    "--evaluate", is_flag=True, help="Print scores against FILE's own labels; tags go only to --output."
)
@jobs_option
def tag(
    model: Path, file: Path, output: Path | None, bio: bool, marginals: bool, evaluate: bool, jobs: int
) -> None:
    """Label FILE with MODEL, which mcx or CRFsuite trained.

    A model with templates reads CoNLL columns, and adds the label as a column. Any other reads CRFsuite's
    text format, and writes a label a line.
    """
    from contextlib import nullcontext

    from mcx._files import refuse_overwrite, replacing
    from mcx.evaluation.sequences import labelling_tables
    from mcx.jobs.tagging import load_tagger, tag_file

    refuse_overwrite(output, model, file)
    true, predicted = [], []
    with replacing(output) if output else nullcontext(sys.stdout.buffer) as stream:
        for tagged in tag_file(
            load_tagger(model, jobs), file, bio=bio, marginals=marginals, labelled=evaluate
        ):
            if output or not evaluate:
                stream.write(tagged.text.encode(errors="backslashreplace"))
            if evaluate:
                true.append(tagged.true)
                predicted.append(tagged.predicted)
    if evaluate:
        print_tables(labelling_tables(true, predicted), None)
