"""Keep the warnings and notes of a run, so that its report can repeat them."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mcx._errors import AdaptationWarning, DataWarning


@dataclass
class Remarks:
    """What a reader must know about the input, and lesser notes on how it was read."""

    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@contextmanager
def noting(paths: Sequence[str] = ()) -> Iterator[Remarks]:
    """Messages still reach the user as usual. In the remarks the input's `paths` lose their folders."""
    remarks, logger = Remarks(), logging.getLogger("mcx")

    def keep(listed: list[str], message: object) -> None:
        text = str(message)
        for path in paths:
            text = text.replace(path, Path(path).name)
        if text not in listed:
            listed.append(text)

    class Notes(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.name != "mcx.jobs.journal":  # a resumed run must write the same report
                keep(remarks.notes, record.getMessage())

    logger.addHandler(handler := Notes())
    try:
        with warnings.catch_warnings():
            show = warnings.showwarning

            def show_and_keep(message: Any, category: type[Warning], *rest: Any, **more: Any) -> None:
                if issubclass(category, DataWarning | AdaptationWarning):
                    keep(remarks.warnings, message)
                show(message, category, *rest, **more)

            warnings.showwarning = show_and_keep
            yield remarks
    finally:
        logger.removeHandler(handler)
