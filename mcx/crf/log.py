"""The record of a CRF's training."""

from dataclasses import dataclass, field


@dataclass
class TrainingLog:
    """A dict for each iteration, with the keys that sklearn-crfsuite's log uses."""

    iterations: list[dict[str, float]] = field(default_factory=list)

    @property
    def last_iteration(self) -> dict[str, float] | None:
        return self.iterations[-1] if self.iterations else None
