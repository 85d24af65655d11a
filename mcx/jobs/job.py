"""Analyse a file into an output and a report, in memory that does not grow with its rows."""

import json
import logging
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from mcx._archive import bundled, load_as
from mcx._errors import DataWarning
from mcx._files import refuse_overwrite, replacing
from mcx._parallel import thread_count
from mcx._version import __version__
from mcx.analysis.analyzer import Analyzer
from mcx.analysis.batches import Batch, in_batches
from mcx.analysis.models import Models
from mcx.analysis.pipeline import run_batches
from mcx.analysis.result import Part
from mcx.analysis.sample import Sample
from mcx.analysis.summarizer import Summarizer
from mcx.jobs.journal import Journal, remove_drafts
from mcx.records.writers import open_writer, output_format
from mcx.report.breakdowns import Breakdown, ByDate, ByGroup, ByRating
from mcx.report.overview import Overview
from mcx.report.page import render
from mcx.tables.cells import as_text
from mcx.tables.dates import find_day_first
from mcx.tables.reader import TableFile, open_table

log = logging.getLogger(__name__)

NOTABLE_REPEATS = 0.05

Engine = Callable[[Iterable[Batch]], Iterator[Part]]
Progress = Callable[[int, int], None]  # rows done, and rows in all


@dataclass(frozen=True)
class Job:
    """The arguments of ``mcx analyze``."""

    file: str
    reading: dict[str, Any] = field(default_factory=dict)
    text_column: str | None = None
    output: str | None = None
    report: Path | None = None
    keep: tuple[str, ...] = ()
    group_by: str | None = None
    date_column: str | None = None
    day_first: bool | None = None
    rating_column: str | None = None
    aspects: Path | None = None
    themes: Path | None = None
    model: Path | None = None
    save_model: Path | None = None
    sentiment_model: Path | None = None
    target_model: Path | None = None
    neutral: bool = False
    opinions: bool = True
    adapt: bool = True
    seed: int = 0
    jobs: int = -1
    scheduler: str | None = None
    resume: bool = False

    def run(self, progress: Progress) -> Overview:
        """Read the file twice: to check it and draw the sample, and then to analyse it."""
        self._check_paths()
        thread_count(self.jobs)
        summarizer = self._summarizer()
        summary = summarizer.summary
        with ExitStack() as stack:
            others = [*self.keep, self.group_by, self.date_column, self.rating_column]
            table = stack.enter_context(open_table(self.file, [self.text_column, *others], **self.reading))
            keep = list(dict.fromkeys(map(table.find, self.keep)))
            breakdowns = self._breakdowns(table)
            measured = [breakdown.column for breakdown in breakdowns]
            columns = [table.text_column(self.text_column, besides=measured), *keep, *measured]

            models = self._models()
            sample = Sample(_batches(table, columns[:1]), self.seed)
            caveats = _check_sample(sample, table.name)
            models = models.prepared(sample.texts(), self.adapt and not self.model, self.jobs)
            if note := models.catalogue().note:
                log.info(note)
            classes = models.sentiment.classes_.tolist()
            parts = self._parts(_batches(table, columns), models, sample, stack)

            # Both files are drafts until the block ends, so a failure in either leaves both as they were.
            page = self.report and stack.enter_context(replacing(self.report))
            writer = self.output and stack.enter_context(open_writer(self.output, keep, classes, table.types))
            progress(0, sample.rows_seen)
            for batch, findings in parts:
                if writer:
                    writer.write(batch, findings)
                votes = summarizer.add(batch, findings)
                for position, breakdown in enumerate(breakdowns, 1 + len(keep)):
                    cells = [row[position] for row in batch.cells]
                    breakdown.add(batch.first_row, cells, findings.labels(), votes)
                progress(summary.rows, sample.rows_seen)
            if summary.rows != sample.rows_seen:
                raise ValueError(f"{table.name} changed while it was being read")
            for breakdown in breakdowns:
                breakdown.finish()
            overview = Overview.of(summary, breakdowns, caveats)
            if page:
                page.write(render(Path(table.name).name, overview).encode())
                page.flush()
            if self.save_model:
                Analyzer._of(models, self.seed).save(self.save_model)
        return overview

    def _models(self) -> Models:
        if self.model is None:
            return Models.load(
                self.sentiment_model, self.target_model, self.neutral, self.opinions, self.themes
            )
        for option in ("themes", "sentiment_model", "target_model"):
            if getattr(self, option):
                raise ValueError(
                    f"--model holds its own themes and models; leave out --{option.replace('_', '-')}"
                )
        models = load_as(Analyzer, self.model)._models
        if self.neutral and "neutral" not in models.sentiment.classes_.tolist():
            raise ValueError(
                f"{self.model} has no neutral class; leave out --neutral, or save a model with it"
            )
        return models if self.opinions else replace(models, extractor=None)

    def _model_files(self) -> list[Path | None]:
        return [self.sentiment_model, self.target_model, self.themes, self.model]

    def _written_files(self) -> list[Path]:
        """The outputs that are regular files. Progress is kept beside the first."""
        paths = [Path(path) for path in (self.output, self.report) if path and path != "-"]
        return [path for path in paths if path.is_file() or not path.exists()]

    def _check_paths(self) -> None:
        source = "/dev/stdin" if self.file == "-" else self.file
        for path in (self.output, self.report, self.save_model):
            refuse_overwrite(path, source, self.aspects, *self._model_files())
            if path and not Path(path).resolve().parent.is_dir():
                raise FileNotFoundError(f"cannot write {path}: its folder does not exist")
        if self.output:
            output_format(self.output)
        if self.output and self.report and Path(self.output).resolve() == self.report.resolve():
            raise ValueError(f"the output and the report are both {self.report}; give each its own path")
        if self.save_model and self.save_model.resolve() in [
            path.resolve() for path in self._written_files()
        ]:
            raise ValueError(f"{self.save_model} is both the model and an output; give each its own path")
        if self.resume and not self._written_files():
            raise ValueError(
                "--resume needs the file that the interrupted run was writing; give -o or --report"
            )

    def _summarizer(self) -> Summarizer:
        if self.aspects is None:
            return Summarizer()
        try:
            return Summarizer(json.loads(self.aspects.read_bytes()))
        except (ValueError, TypeError, RecursionError) as error:
            example = '{"battery": ["charge", "power"]}'
            raise ValueError(f"{self.aspects} must hold JSON such as {example}: {error}") from None

    def _breakdowns(self, table: TableFile) -> list[Breakdown]:
        breakdowns: list[Breakdown] = []
        if self.group_by:
            breakdowns.append(ByGroup(table.find(self.group_by)))
        if self.date_column:
            column, day_first = table.find(self.date_column), self.day_first
            if day_first is None:
                day_first = find_day_first((cell for (cell,) in table.rows([column])), column)
            breakdowns.append(ByDate(column, day_first))
        if self.rating_column:
            breakdowns.append(ByRating(table.find(self.rating_column)))
        return breakdowns

    def _parts(
        self, batches: Iterator[Batch], models: Models, sample: Sample, stack: ExitStack
    ) -> Iterator[Part]:
        """Analyse the batches, through the journal if there is a file to keep it beside."""
        engine = self._engine(models, stack)
        if (journal := self._journal(sample)) is None:
            return engine(batches)
        stack.push(partial(_settle, journal))
        return stack.enter_context(closing(journal.run(batches, engine, models, self.resume)))

    def _engine(self, models: Models, stack: ExitStack) -> Engine:
        if self.scheduler is None:
            return partial(run_batches, models, n_jobs=self.jobs)
        from mcx.distributed.remote import connect, run_remotely

        return partial(run_remotely, stack.enter_context(connect(self.scheduler)), models)

    def _journal(self, sample: Sample) -> Journal | None:
        if not (written := self._written_files()):
            return None
        files = [*sorted(bundled("any").parent.iterdir()), *self._model_files()]
        options = [__version__, self.neutral, self.opinions, sample.texts() if self.adapt else None]
        settings = json.dumps(options).encode()
        journal = Journal(written[0], [settings, *(file.read_bytes() if file else b"" for file in files)])
        if self.resume:
            for path in written:
                remove_drafts(path)
        return journal


def _batches(table: TableFile, columns: list[str]) -> Iterator[Batch]:
    rows = table.rows(columns)
    return in_batches(row if type(row[0]) is str else (as_text(row[0]), *row[1:]) for row in rows)


def _check_sample(sample: Sample, name: str) -> list[str]:
    """Return what a reader of the report must know about the input."""
    if not sample.rows_seen:
        raise ValueError(f"{name} has no rows of data")
    if not sample.texts():
        warnings.warn(f"the column of reviews in {name} holds no text at all", DataWarning, stacklevel=2)
    if (share := sample.repeated_share()) < NOTABLE_REPEATS:
        return []
    caveat = (
        f"At least {int(100 * share)}% of the reviews repeat another word for word; each copy is counted."
    )
    log.info(caveat)
    return [caveat]


def _settle(journal: Journal, failure: type[BaseException] | None, *_: object) -> None:
    """Progress outlives only a run that was stopped from outside, and that had some."""
    stopped = failure is not None and not issubclass(failure, ValueError)
    if stopped and journal.path.exists() and journal.path.stat().st_size:
        log.info("Progress is saved: run the same command with --resume to go on.")
    else:
        journal.path.unlink(missing_ok=True)
