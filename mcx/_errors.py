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
