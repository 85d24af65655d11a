"""The errors and warnings that are mcx's own. Other bad input raises ValueError or TypeError."""

import warnings


class ModelFileError(ValueError):
    """A model file is damaged, is not a model, or comes from a newer mcx."""


class DataWarning(UserWarning):
    """Part of the input could not be used as it stands. The message counts it and says where."""


class AdaptationWarning(UserWarning):
    """A model could not adapt to the given texts, or does not suit them."""


def warn_unconverged(message: str) -> None:
    """Issue scikit-learn's ConvergenceWarning, the one that users already filter."""
    from sklearn.exceptions import ConvergenceWarning  # slow to import, so only when needed

    warnings.warn(message, ConvergenceWarning, stacklevel=3)


class Problems:
    """Faults in the data that work can go on from, gathered into one warning."""

    PLACES_SHOWN = 5

    def __init__(self) -> None:
        self.places: dict[str, list[str]] = {}

    def add(self, problem: str, place: str) -> None:
        self.places.setdefault(problem, []).append(place)

    def warn(self, source: str) -> None:
        reports = []
        for problem, places in self.places.items():
            more = ", ..." if len(places) > self.PLACES_SHOWN else ""
            reports.append(f"{len(places)} {problem} ({', '.join(places[: self.PLACES_SHOWN])}{more})")
        if reports:
            warnings.warn(f"{source}: {'; '.join(reports)}", DataWarning, stacklevel=3)
