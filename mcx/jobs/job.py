"""Analyse files into an output and a report, in memory that does not grow with their rows."""

import json
import logging
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from mcx._archive import bundled, load_as
from mcx._errors import DataWarning
from mcx._parallel import thread_count
from mcx._version import __version__
from mcx.analysis.analyzer import Analyzer
from mcx.analysis.batches import Batch
from mcx.analysis.models import Models
from mcx.analysis.naming import Groups, Namer
from mcx.analysis.pipeline import run_batches
from mcx.analysis.result import Part
from mcx.analysis.sample import Sample
from mcx.jobs.inputs import Inputs, Roles
from mcx.jobs.journal import Journal
from mcx.jobs.outputs import Outputs
from mcx.report.ledger import Ledger
from mcx.report.overview import Overview
from mcx.report.remarks import noting

log = logging.getLogger(__name__)

NOTABLE_COPIES = 0.05  # of the reviews

Engine = Callable[[Iterable[Batch]], Iterator[Part]]
Progress = Callable[[int, int], None]  # rows done, and rows in all


@dataclass(frozen=True)
class Job:
    """The arguments of ``mcx analyze``."""

    inputs: Inputs
    output: str | None = None
    report: Path | None = None
    summary: Path | None = None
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
        """Read the files twice: to check them and draw the sample, and then to analyse them."""
        self._check()
        aspects = self._aspects()
        with ExitStack() as stack:
            self._outputs.claim(stack)
            if self.opinions and self.scheduler is None:
                from mcx.jobs.compiling import compiling_aside  # without opinions, Numba is not even imported

                stack.enter_context(compiling_aside(self.jobs))
            remarks = stack.enter_context(noting(self.inputs.paths))
            table = stack.enter_context(self.inputs.open())
            # A workbook is for filtering, so it has every column that the report uses.
            roles = Roles(self.inputs, table, keep_measured=self._outputs.is_workbook)
            ledger, keep = Ledger(roles.measured, table.place_of, aspects), roles.keep

            models = self._models()
            sample = self._sample(roles)
            adapt = self.adapt and not self.model
            models = models.prepared(sample.texts(), adapt, self.jobs, warm=self.scheduler is None)
            if self.adapt:  # a saved analyser knows only the floods of its own file
                models = replace(models, themes=models.theme_set.shielded(sample.texts()))
            if note := models.catalogue().note:
                log.info(note)
            batches = roles.batches([*keep, *(column.name for column in roles.measured)])
            parts = self._parts(batches, models, sample, stack)
            drafts = self._outputs.open(roles, models, self.seed, stack)
            progress(0, sample.rows_seen)
            for batch, findings in parts:
                if drafts.writer:
                    drafts.writer.write(batch, findings)
                _, *cells = zip(*batch.cells, strict=True)
                ids = cells[keep.index(roles.id_column)] if roles.id_column else None
                ledger.add(batch, findings, cells[len(keep) :], ids)
                progress(len(ledger.sentiments), sample.rows_seen)
            if len(ledger.sentiments) != sample.rows_seen:
                raise ValueError(f"{table.name} changed while it was being read")

            overview = Overview(ledger, _title(table.titles), remarks)
            if (share := overview.copies / max(1, overview.overall.reviews)) >= NOTABLE_COPIES:
                log.info(f"{share:.0%} of the reviews repeat another word for word; each copy is counted.")
            drafts.finish(overview)
        return overview

    def _sample(self, roles: Roles) -> Sample:
        table = roles.table
        if self._outputs.is_workbook:
            from mcx.report.workbook import within_limits

            sample = Sample(within_limits(roles.batches(roles.keep), table.place_of), self.seed)
        else:
            sample = Sample(roles.batches(), self.seed)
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
        if self.opinions and models.extractor is None:
            if self.aspects:
                raise ValueError(f"--aspects needs opinions, and {self.model} was saved without them")
            log.info(f"There are no opinions or aspects, since {self.model} was saved without them.")
        return models if self.opinions else replace(models, extractor=None)

    def _model_files(self) -> list[Path | None]:
        return [self.sentiment_model, self.target_model, self.themes, self.model]

    def _check(self) -> None:
        thread_count(self.jobs)
        self._outputs.check([*self.inputs.paths, self.aspects, *self._model_files()])
        if self.aspects and not self.opinions:
            raise ValueError("--aspects needs opinions; leave out it or --no-opinions")
        if self.resume and not self._outputs.regular_files():
            raise ValueError(
                "--resume needs the file that the interrupted run was writing; give -o or --report"
            )

    def _aspects(self) -> Groups | None:
        try:
            aspects = json.loads(self.aspects.read_bytes()) if self.aspects else None
            Namer(aspects)
            return aspects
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
        return Journal(written[0], [settings, *(file.read_bytes() if file else b"" for file in files)])


def _title(names: list[str]) -> str:
    return " and ".join(names) if len(names) <= 2 else f"{names[0]} and {len(names) - 1:,} more files"


def _settle(journal: Journal, failure: type[BaseException] | None, *_: object) -> None:
    """Progress outlives only a run that was stopped from outside, and that had some."""
    stopped = failure is not None and not issubclass(failure, ValueError)
    if stopped and journal.path.exists() and journal.path.stat().st_size:
        log.info("Progress is saved: run the same command with --resume to go on.")
    else:
        journal.path.unlink(missing_ok=True)
