"""The files that a run writes. All are drafts until it ends, so a failure in one leaves them all as they were."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from mcx._files import claiming, refuse_overwrite, replacing
from mcx._types import StrPath
from mcx.analysis.analyzer import Analyzer
from mcx.analysis.models import Models
from mcx.jobs.inputs import Roles
from mcx.records.writers import Writer, open_writer, output_format
from mcx.report.figures import as_json
from mcx.report.overview import Overview
from mcx.report.page import render


class Drafts(NamedTuple):
    writer: Writer | None  # of the rows
    finish: Callable[[Overview], None]  # writes all else


@dataclass(frozen=True)
class Outputs:
    output: str | None
    report: Path | None
    summary: Path | None
    model: Path | None

    @property
    def is_workbook(self) -> bool:
        return self.output is not None and output_format(self.output) == "xlsx"

    def regular_files(self) -> list[Path]:
        """The results that are no pipe or device. Progress is kept beside the first."""
        return [Path(path) for path in (self.output, self.report, self.summary) if path and _is_regular(path)]

    def check(self, inputs: Sequence[StrPath | None]) -> None:
        """Refuse paths that could not be written, or that would destroy an input or one another."""
        roles: dict[Path, str] = {}
        for role, path in vars(self).items():
            refuse_overwrite(path, *inputs)
            if path and not Path(path).resolve().parent.is_dir():
                raise FileNotFoundError(f"cannot write {path}: its folder does not exist")
            if path and (first := roles.setdefault(Path(path).resolve(), role)) != role:
                raise ValueError(f"the {first} and the {role} are both {path}; give each its own path")
        if self.summary == Path("-"):
            raise ValueError("--summary takes a file; only -o can be standard output")
        if self.output:
            output_format(self.output)

    def claim(self, stack: ExitStack) -> None:
        """Refuse at once to write where another run does, or where nothing can be written."""
        for path in filter(_is_regular, vars(self).values()):
            stack.enter_context(claiming(path))

    def open(self, roles: Roles, models: Models, seed: int, stack: ExitStack) -> Drafts:
        """The drafts take their places when the `stack` closes without an error."""
        forms = (self.report, lambda overview: render(overview).encode()), (self.summary, as_json)
        files = [(stack.enter_context(replacing(path)), form) for path, form in forms if path]
        workbook = writer = None
        table, keep = roles.table, roles.keep
        if self.output and self.is_workbook:
            from mcx.report.workbook import open_workbook

            file, themes = stack.enter_context(replacing(self.output)), models.catalogue().names
            file_of = table.title_of if len(table.tables) > 1 else None
            joined = len(roles.headings) > 1
            workbook = stack.enter_context(
                open_workbook(file, keep, roles.measured, themes, table.number_of, joined, file_of)
            )
        elif self.output:
            classes = models.sentiment.classes_.tolist()
            writer = stack.enter_context(open_writer(self.output, keep, classes, table.types))

        def finish(overview: Overview) -> None:
            if workbook:
                workbook.finish(overview)
            for file, form in files:
                file.write(form(overview))
                file.flush()
            if self.model:
                Analyzer._of(models, seed).save(self.model)

        return Drafts(workbook or writer, finish)


def _is_regular(path: StrPath | None) -> bool:
    return bool(path and path != "-" and (Path(path).is_file() or not Path(path).exists()))
