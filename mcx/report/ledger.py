"""Gather what a report needs as the batches go by. It keeps a few numbers for each row, and a bounded set of texts."""

from array import array
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mcx.analysis import naming
from mcx.analysis.batches import Batch, Findings
from mcx.analysis.summarizer import Summarizer
from mcx.report.columns import Column
from mcx.report.evidence import Evidence
from mcx.text.tokens import DISTINCTIVE_LENGTH


class Ledger:
    """`number_of` gives the number by which the user knows a row."""

    def __init__(
        self, columns: Sequence[Column], number_of: Callable[[int], int], aspects: naming.Groups | None = None
    ) -> None:
        self.columns, self.number_of = columns, number_of
        self.summarizer, self.evidence = Summarizer(aspects), Evidence()
        self.classes: list[Any] = []
        self.sentiments = array("i")  # into `classes`; -1 for none
        self.hashes = array("q")  # of each text; 0 for one so short that others may equal it by chance

    def add(
        self, batch: Batch, findings: Findings, cells: Sequence[Sequence[Any]], ids: Sequence[Any] | None
    ) -> None:
        """`cells` has the batch's part of each of the columns, and `ids` the user's own names for its rows."""
        self.summarizer.add(batch, findings)
        self.evidence.add(batch, findings, ids)
        self.classes = findings.classes
        self.sentiments.frombytes(findings.sentiments.astype(np.int32).tobytes())
        self.hashes.extend([hash(text) * (len(text or "") >= DISTINCTIVE_LENGTH) for text in batch.texts])
        for column, own in zip(self.columns, cells, strict=True):
            column.add(own, self.number_of)
