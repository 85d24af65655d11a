"""Keep each batch's findings beside the output, so that an interrupted analysis can resume.

A resumed run reads its input again and rewrites its output from the start. Only the models' work is saved,
which is nearly all the time. So it ends with the same bytes in any format, and with the same report.
"""

import hashlib
import io
import logging
import os
import struct
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import fields
from itertools import chain
from typing import Any, BinaryIO

import numpy as np

from mcx._files import StandIn, hidden_beside
from mcx._types import OpinionTable, StatementTable, StrPath, ThemeTable
from mcx.analysis.batches import Batch, Findings
from mcx.analysis.models import Models
from mcx.analysis.result import Part
from mcx.text.sections import Joined

log = logging.getLogger(__name__)

_ENTRY = struct.Struct("<Q16s")  # the size of the arrays that follow, and the seal


class Journal:
    """One entry for each batch. It is sealed with a hash of the settings, its texts and its content."""

    def __init__(self, output: StrPath, settings: Iterable[bytes]) -> None:
        self.path, self._output = hidden_beside(output, "resume"), output
        self._settings = hashlib.sha256()
        for setting in settings:
            self._settings.update(hashlib.sha256(setting).digest())

    def run(
        self,
        batches: Iterator[Batch],
        analyze: Callable[[Iterable[Batch]], Iterator[Part]],
        models: Models,
        resume: bool,
    ) -> Generator[Part, None, None]:
        """Yield the findings that were saved, if `resume` is set, and then save and yield new ones."""
        saved = self.path.exists()
        if saved and not resume:
            log.info("Starting from the first row; --resume would go on from where an earlier run stopped.")
        # Entries are overwritten in place, and equal work has equal size: forgetting --resume loses nothing.
        with io.BufferedRandom(StandIn(self.path, "r+b" if saved else "w+b", self._output)) as file:
            unsaved: list[Batch] = []
            for batch in batches if saved and resume else ():
                position = file.tell()
                if (findings := self._read(file, batch, models)) is None:
                    file.seek(position)
                    unsaved.append(batch)
                    log.info(
                        f"Resuming at row {batch.first_row:,}."
                        if position
                        else "Starting again: no saved progress matches this input and these options."
                    )
                    break
                yield batch, findings
            for batch, findings in analyze(chain(unsaved, batches)):
                self._write(file, batch, findings)
                yield batch, findings

    def _write(self, file: BinaryIO, batch: Batch, findings: Findings) -> None:
        buffer = io.BytesIO()
        tables = (findings.opinions, findings.statements, findings.themes)
        columns = (column for table in tables for column in vars(table).values())
        for array in (findings.sentiments, findings.probabilities, *columns):
            np.save(buffer, array, allow_pickle=False)
        content = buffer.getvalue()
        file.write(_ENTRY.pack(len(content), self._seal(batch, content)) + content)
        file.flush()

    def _read(self, file: BinaryIO, batch: Batch, models: Models) -> Findings | None:
        header = file.read(_ENTRY.size)
        if len(header) < _ENTRY.size:
            return None
        size, seal = _ENTRY.unpack(header)
        content = file.read(min(size, os.fstat(file.fileno()).st_size))
        if seal != self._seal(batch, content):
            return None
        buffer = io.BytesIO(content)
        sentiments, probabilities = np.load(buffer), np.load(buffer)
        kinds: list[Any] = [OpinionTable, StatementTable, ThemeTable]
        opinions, statements, themes = (kind(*(np.load(buffer) for _ in fields(kind))) for kind in kinds)
        classes = models.sentiment.classes_.tolist()
        return Findings(classes, sentiments, probabilities, opinions, statements, themes, models.catalogue())

    def _seal(self, batch: Batch, content: bytes) -> bytes:
        texts = [text or "" for text in batch.texts]
        seal = self._settings.copy()
        seal.update(np.fromiter(map(len, texts), dtype=np.int64).tobytes())
        seal.update("".join(texts).encode(errors="surrogatepass"))
        seal.update(
            repr([(text.headings, text.starts) for text in texts if isinstance(text, Joined)]).encode()
        )
        seal.update(content)
        return seal.digest()[:16]
