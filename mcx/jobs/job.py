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
from mcx._parallel import thread_count
from mcx._version import __version__
from mcx.analysis.analyzer import Analyzer
from mcx.analysis.batches import Batch, in_batches
from mcx.analysis.models import Models
from mcx.analysis.pipeline import run_batches
from mcx.analysis.result import Part
from mcx.analysis.sample import Sample
from mcx.jobs.journal import Journal, remove_drafts
from mcx.jobs.outputs import Outputs
from mcx.report.columns import Column, Dates, Groups, Ratings
from mcx.report.ledger import Ledger
from mcx.report.overview import Overview
from mcx.report.remarks import noting
from mcx.tables.cells import as_text
from mcx.tables.columns import ID_NAMES, fold
from mcx.tables.dates import find_day_first
from mcx.tables.reader import TableFile, open_table

log = logging.getLogger(__name__)

NOTABLE_COPIES = 0.05  # of the reviews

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
    summary: Path | None = None
    id_column: str | None = None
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

    @property
    def _outputs(self) -> Outputs:
        return Outputs(self.output, self.report, self.summary, self.save_model)

    def run(self, progress: Progress) -> Overview:
        """Read the file twice: to check it and draw the sample, and then to analyse it."""
        self._check()
        path, title = (
            ("/dev/stdin", "standard input") if self.file == "-" else (self.file, Path(self.file).name)
        )
        with ExitStack() as stack:
            remarks = stack.enter_context(noting(path, title))
            others = [*self.keep, self.id_column, self.group_by, self.date_column, self.rating_column]
            table = stack.enter_context(open_table(self.file, [self.text_column, *others], **self.reading))
            ledger = self._ledger(table)
            ids, measured = self._ids(table), [column.name for column in ledger.columns]
            # A workbook is for filtering, so it has every column that the report uses.
            kept = [*map(table.find, self.keep), *ids, *measured * self._outputs.is_workbook]
            keep = list(dict.fromkeys(kept))
            columns = [table.text_column(self.text_column, besides=[*ids, *measured]), *keep, *measured]

            models = self._models()
            sample = self._sample(table, columns[: 1 + len(keep)])
            models = models.prepared(sample.texts(), self.adapt and not self.model, self.jobs)
            if self.adapt:  # a saved analyser knows only the floods of its own file
                models = replace(models, themes=models.theme_set.shielded(sample.texts()))
            if note := models.catalogue().note:
                log.info(note)
            parts = self._parts(_batches(table, columns), models, sample, stack)
            drafts = self._outputs.open(table, keep, ledger.columns, models, self.seed, stack)
            progress(0, sample.rows_seen)
            for batch, findings in parts:
                if drafts.writer:
                    drafts.writer.write(batch, findings)
                _, *cells = zip(*batch.cells, strict=True)
                ledger.add(batch, findings, cells[len(keep) :], cells[keep.index(ids[0])] if ids else None)
                progress(len(ledger.sentiments), sample.rows_seen)
            if len(ledger.sentiments) != sample.rows_seen:
                raise ValueError(f"{table.name} changed while it was being read")

            overview = Overview(ledger, title, remarks)
            if (share := overview.copies / max(1, overview.overall.reviews)) >= NOTABLE_COPIES:
                log.info(f"{share:.0%} of the reviews repeat another word for word; each copy is counted.")
            drafts.finish(overview)
        return overview

    def _ids(self, table: TableFile) -> list[str]:
        """The column that names each review, if there is one: as given, or a kept one with such a name."""
        if self.id_column:
            return [table.find(self.id_column)]
        return [column for column in map(table.find, self.keep) if fold(column) in ID_NAMES][:1]

    def _sample(self, table: TableFile, written: list[str]) -> Sample:
        if self._outputs.is_workbook:
            from mcx.report.workbook import within_limits

            sample = Sample(within_limits(_batches(table, written), table.number_of), self.seed)
        else:
            sample = Sample(_batches(table, written[:1]), self.seed)
        if not sample.rows_seen:
            raise ValueError(f"{table.name} has no rows of data")
        if not sample.texts():
            warnings.warn(
                f"the column of reviews in {table.name} holds no text at all", DataWarning, stacklevel=2
            )
        return sample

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

    def _check(self) -> None:
        thread_count(self.jobs)
        self._outputs.check(
            ["/dev/stdin" if self.file == "-" else self.file, self.aspects, *self._model_files()]
        )
        if self.resume and not self._outputs.regular_files():
            raise ValueError(
                "--resume needs the file that the interrupted run was writing; give -o or --report"
            )

    def _ledger(self, table: TableFile) -> Ledger:
        columns: list[Column] = []
        if self.group_by:
            columns.append(Groups(table.find(self.group_by)))
        if self.date_column:
            column, day_first = table.find(self.date_column), self.day_first
            if day_first is None:
                day_first = find_day_first((cell for (cell,) in table.rows([column])), column)
            columns.append(Dates(column, day_first))
        if self.rating_column:
            columns.append(Ratings(table.find(self.rating_column)))
        try:
            aspects = json.loads(self.aspects.read_bytes()) if self.aspects else None
            return Ledger(columns, table.number_of, aspects)
        except (ValueError, TypeError, RecursionError) as error:
            example = '{"battery": ["charge", "power"]}'
            raise ValueError(f"{self.aspects} must hold JSON such as {example}: {error}") from None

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
        if not (written := self._outputs.regular_files()):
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


def _settle(journal: Journal, failure: type[BaseException] | None, *_: object) -> None:
    """Progress outlives only a run that was stopped from outside, and that had some."""
    stopped = failure is not None and not issubclass(failure, ValueError)
    if stopped and journal.path.exists() and journal.path.stat().st_size:
        log.info("Progress is saved: run the same command with --resume to go on.")
    else:
        journal.path.unlink(missing_ok=True)
