"""Counting in bounded memory."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

TELLING_LENGTH = 9  # breaks ties: much shorter texts say little, and much longer ones are clauses


class Tally:
    """Exact counts of up to `capacity` keys. Beyond that the rarer half is forgotten.

    A frequent key is never in the rarer half, so it loses at most its first few occurrences.
    """

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.counts: Counter[Any] = Counter()
        self.exact = True

    def add(self, keys: Iterable[Any] | Mapping[Any, int]) -> bool:
        """Count `keys`, and say whether any had to be forgotten."""
        self.counts.update(keys)
        if len(self.counts) <= self.capacity:
            return False
        ranked = self.counts.most_common()  # sorting them all is far quicker than a heap of half of them
        self.counts = Counter(dict(ranked[: self.capacity // 2]))
        self.exact = False
        return True

    def merge(self, other: "Tally") -> bool:
        self.exact &= other.exact
        return self.add(other.counts)

    def ranked(self) -> dict[Any, list[tuple[Any, int]]]:
        """For keys that are (owner, text): each owner's (text, count), commonest first."""
        owners: dict[Any, list[tuple[Any, int]]] = {}
        for (owner, value), count in self.counts.items():
            owners.setdefault(owner, []).append((value, count))
        for values in owners.values():
            values.sort(key=lambda entry: (-entry[1], abs(len(entry[0]) - TELLING_LENGTH), entry[0]))
        return owners
