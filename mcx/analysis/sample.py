"""A bounded, seeded sample of the whole input, for adaptation."""

from collections.abc import Iterable

import numpy as np

from mcx._types import Array, bounds_of
from mcx.analysis.batches import Batch

SAMPLE_TEXTS = 10_000
SAMPLE_CHARACTERS = 8_000_000


class Sample:
    """The texts whose row numbers have the lowest hashes.

    A row's hash depends on its number and the seed alone, so samples of parts merge into the sample of the
    whole, however the input was cut.
    """

    def __init__(self, batches: Iterable[Batch] = (), seed: int = 0) -> None:
        self.rows_seen = 0
        self.seed = seed
        self.chosen: dict[int, str] = {}
        self._ceiling = np.iinfo(np.uint64).max  # no row with a higher hash can still be chosen
        self._characters = 0
        for batch in batches:
            self._add(batch)
        self._shrink()

    @classmethod
    def merged(cls, *parts: "Sample") -> "Sample":
        whole = cls(seed=parts[0].seed)
        for part in parts:
            whole.rows_seen += part.rows_seen
            whole.chosen.update(part.chosen)
        whole._shrink()
        return whole

    def texts(self) -> list[str]:
        """The sample in input order. It holds no blank text."""
        return [self.chosen[row] for row in sorted(self.chosen)]

    def _add(self, batch: Batch) -> None:
        self.rows_seen += len(batch.texts)
        hashes = self._hashes(np.arange(len(batch.texts)) + batch.first_row)
        for index in np.flatnonzero(hashes <= self._ceiling).tolist():
            text = batch.texts[index]
            if text and not text.isspace():
                self.chosen[batch.first_row + index] = text
                self._characters += len(text)
        if len(self.chosen) > 2 * SAMPLE_TEXTS or self._characters > 2 * SAMPLE_CHARACTERS:
            self._shrink()

    def _shrink(self) -> None:
        rows = np.fromiter(self.chosen, dtype=np.int64)
        hashes = self._hashes(rows)
        order = np.argsort(hashes)
        # The text that crosses the limit is kept. Otherwise a merge could let a shorter, later one in.
        before = bounds_of([len(self.chosen[row]) for row in rows[order].tolist()])
        count = min(SAMPLE_TEXTS, int(np.searchsorted(before[:-1], SAMPLE_CHARACTERS)))
        if count < len(rows):
            self._ceiling = hashes[order[count - 1]]
        self.chosen = {row: self.chosen[row] for row in rows[order[:count]].tolist()}
        self._characters = int(before[count])

    def _hashes(self, rows: Array) -> Array:
        """The SplitMix64 sequence, read at each row. It is a bijection, so no two rows tie."""
        value = (rows.astype(np.uint64) + 1) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(self.seed % 2**64)
        value = (value ^ (value >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
        value = (value ^ (value >> 27)) * np.uint64(0x94D049BB133111EB)
        return value ^ (value >> 31)
