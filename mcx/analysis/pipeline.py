"""Analyse texts: all at once, or as a stream."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO, TYPE_CHECKING, Any

from mcx._parallel import checked_jobs, stream_blocks
from mcx._types import StrPath
from mcx.analysis.batches import Batch, batches_of, in_batches
from mcx.analysis.models import Models
from mcx.analysis.naming import Groups
from mcx.analysis.result import Analysis, AnalysisStream, Part
from mcx.analysis.sample import Sample
from mcx.sentiment.classifier import SentimentClassifier

if TYPE_CHECKING:
    from mcx.targets.extractor import TargetExtractor


def analyze(
    texts: Iterable[str | None],
    n_jobs: int | None = -1,
    *,
    adapt: bool = True,
    sentiment_model: SentimentClassifier | StrPath | None = None,
    target_model: "TargetExtractor | StrPath | None" = None,
    seed: int = 0,
    neutral: bool = False,
    opinions: bool = True,
    themes: Any = None,
) -> Analysis:
    """Find the sentiment of each text, its complaints, requests and praise, and the things that it judges.

    Parameters
    ----------
    texts : iterable of str
        A blank or missing text (None, NaN) gives a result with no sentiment, so that rows stay aligned.
        So does a non-answer, such as "N/A". `join_columns` makes the texts of several columns.
    n_jobs : int, default=-1
        Threads to use; -1 is every core. The result does not depend on it.
    adapt : bool, default=True
        Adapt the models to a sample of up to 10,000 of the texts first, and discover its themes. Fewer than
        100 are too few to adapt to, and fewer than 50 for themes.
    sentiment_model : SentimentClassifier or path, optional
        The default is the bundled English model.
    target_model : TargetExtractor or path, optional
        Likewise.
    seed : int, default=0
        Chooses the sample.
    neutral : bool, default=False
        Give the sentiment a third class, "neutral".
    opinions : bool, default=True
        False skips the parser and the CRFs, which take most of the time. There are then no opinions or aspects.
    themes : dict, list of str, DataFrame, ThemeModel or path, optional
        Your own frame of themes, as `ThemeModel` takes it; further themes are discovered in what it leaves.
        A fitted `ThemeModel` gives exactly its themes.

    Returns
    -------
    Analysis
        A sequence with one item for each text, which has ``sentiment``, ``probability``, ``statements`` and
        ``opinions``. Its ``themes()`` and ``aspects()`` sum those up, and ``to_dataframe()`` converts it.

    Examples
    --------
    >>> import mcx
    >>> result = mcx.analyze(["The battery is great.", None])
    >>> [review.sentiment for review in result]
    ['positive', None]
    >>> result.aspects()[0].name
    'battery'
    """
    checked_jobs(n_jobs)
    batches = list(batches_of(texts))
    models = Models.load(sentiment_model, target_model, neutral, opinions, themes)
    return analysis_of(texts, batches, models.prepared(Sample(batches, seed).texts(), adapt, n_jobs), n_jobs)


def iter_analyze(
    texts: Iterable[str | None],
    n_jobs: int | None = -1,
    *,
    adapt: bool = True,
    sentiment_model: SentimentClassifier | StrPath | None = None,
    target_model: "TargetExtractor | StrPath | None" = None,
    seed: int = 0,
    groups: Groups | None = None,
    neutral: bool = False,
    opinions: bool = True,
    themes: Any = None,
) -> AnalysisStream:
    """Yield the results of `analyze` in order, in memory that does not grow with the input.

    Adaptation samples the whole input, so the texts are first read to their end, into a temporary file.
    With ``adapt=False`` they are read only a few batches ahead, and need not end.

    Parameters
    ----------
    texts, n_jobs, adapt, sentiment_model, target_model, seed, neutral, opinions, themes
        As for `analyze`.
    groups : dict, optional
        Your own aspects, such as ``{"battery": ["charge", "power"]}``.

    Returns
    -------
    AnalysisStream
        An iterator with one item for each text. Its ``themes()`` and ``aspects()`` sum up the texts so far.

    Examples
    --------
    >>> import mcx
    >>> stream = mcx.iter_analyze(f"Kettle {n} has a terrible lid." for n in range(3))
    >>> [review.sentiment for review in stream]
    ['negative', 'negative', 'negative']
    >>> stream.aspects()[0].criticism
    3
    """
    batches = batches_of(texts)
    checked_jobs(n_jobs)
    models = Models.load(sentiment_model, target_model, neutral, opinions, themes)

    def parts() -> Iterator[Part]:
        if not adapt:
            first = list(islice(batches, 1))
            yield from run_batches(
                models.prepared(Sample(first).texts(), adapt, n_jobs), chain(first, batches), n_jobs
            )
            return
        with tempfile.TemporaryFile() as spool:
            sample = Sample(_copied(batches, spool), seed)
            yield from run_batches(models.prepared(sample.texts(), adapt, n_jobs), _replayed(spool), n_jobs)

    return AnalysisStream(parts(), groups)


def analysis_of(texts: Any, batches: Iterable[Batch], models: Models, n_jobs: int | None) -> Analysis:
    """Analyse the batches of `texts`, under their index if they are a Series."""
    return Analysis(
        list(run_batches(models, batches, n_jobs)), texts.index if hasattr(texts, "iloc") else None
    )


def run_batches(models: Models, batches: Iterable[Batch], n_jobs: int | None) -> Iterator[Part]:
    """Analyse batches on threads, in order."""
    return stream_blocks(lambda batch: (batch, models.run(batch.texts)), batches, n_jobs)


def _copied(batches: Iterable[Batch], spool: IO[bytes]) -> Iterator[Batch]:
    for batch in batches:
        content = pickle.dumps(batch.texts)
        spool.write(len(content).to_bytes(8) + content)
        yield batch


def _replayed(spool: IO[bytes]) -> Iterator[Batch]:
    def texts() -> Iterator[str | None]:
        spool.seek(0)
        while size := int.from_bytes(spool.read(8)):
            yield from pickle.loads(spool.read(size))

    return in_batches(zip(texts()))
