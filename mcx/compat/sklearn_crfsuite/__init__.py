"""sklearn-crfsuite's interface on mcx's engine: ``from mcx.compat import sklearn_crfsuite``."""

from mcx.compat.sklearn_crfsuite import metrics, scorers, utils
from mcx.compat.sklearn_crfsuite.estimator import CRF

__all__ = ["CRF", "metrics", "scorers", "utils"]
