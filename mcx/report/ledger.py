"""Gather what a report needs as the batches go by. It keeps a few numbers for each row, and a bounded set of texts."""

from array import array
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mcx.analysis import naming
from mcx.analysis.batches import Batch, Findings
from mcx.analysis.summarizer import Summarizer
from mcx.report.answers import Answers, count_answers
from mcx.report.columns import Column
from mcx.report.evidence import Evidence
from mcx.text.tokens import DISTINCTIVE_LENGTH


class Ledger:
    """`place_of` says where the user can find a row."""

    def __init__(
        self, columns: Sequence[Column], place_of: Callable[[int], str], aspects: naming.Groups | None = None
    ) -> None:
        self.columns, self.place_of = columns, place_of
        self.answers: dict[str, Answers] = {}  # by column of text, if the texts were joined from columns
        self.summarizer, self.evidence = Summarizer(aspects, brief=True), Evidence()
        self.classes: list[Any] = []
        self.sentiments = array("i")  # into `classes`; -1 for none
        self.hashes = array("q")  # of each text; 0 for one so short that others may equal it by chance

    def add(
        self, batch: Batch, findings: Findings, cells: Sequence[Sequence[Any]], ids: Sequence[Any] | None
    ) -> None:
        """`cells` has the batch's part of each of the columns, and `ids` the user's own names for its rows."""
        self.summarizer.add(batch, findings)
        self.evidence.add(batch, findings, ids)
        count_answers(self.answers, batch, findings)
        self.classes = findings.classes
        self.sentiments.frombytes(findings.sentiments.astype(np.int32).tobytes())
        self.hashes.extend([hash(text) * (len(text or "") >= DISTINCTIVE_LENGTH) for text in batch.texts])
        for column, own in zip(self.columns, cells, strict=True):
            column.add(own, self.place_of)
