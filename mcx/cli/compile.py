"""``mcx compile``: fill the compile cache ahead of the first run."""

import click

from mcx.cli.options import say


@click.command("compile")
@click.option(
    "--crf",
    "label_counts",
    metavar="LABELS",
    type=click.IntRange(1, 2048),
    multiple=True,
    help="Also compile L-BFGS, predict and predict_marginals for a CRF of so many labels. May be repeated.",
)
def compile_kernels(label_counts: tuple[int, ...]) -> None:
    """Compile the bundled models' kernels now, so that no later analysis waits for them.

    Use it when you build an image, or before you make an install read-only. The code is for this kind of processor.
    """
    from mcx.jobs.compiling import cache_folder, compile_analysis, compile_crf, compiling_aside

    if (folder := cache_folder()) is None:
        raise ValueError("no folder for the compile cache can be written; name one in NUMBA_CACHE_DIR")
    with compiling_aside(-1):
        compile_analysis()
    for count in label_counts:
        compile_crf(count)
    say(f"The compiled kernels are under {folder.parents[folder.name == '__pycache__']}.")
