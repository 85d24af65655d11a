"""Put the CRFsuite layers in the place of the packages that they stand for."""

import pkgutil
import sys
from importlib import import_module


def install(estimator: bool = True) -> None:
    """Make ``import pycrfsuite`` and ``import sklearn_crfsuite`` give mcx's layers from now on, in this process.

    Call it before importing a library that uses them, or loading a pickle of the real estimator.

    Parameters
    ----------
    estimator : bool, default True
        False leaves `sklearn_crfsuite` out, and so spares the time that importing scikit-learn takes.
    """
    for name in ["pycrfsuite", "sklearn_crfsuite"][: 1 + bool(estimator)]:
        package = sys.modules[name] = import_module(f"mcx.compat.{name}")
        # A submodule that ran again under the other name would have other classes, which pickle as the real ones.
        for module in pkgutil.iter_modules(package.__path__):
            sys.modules[f"{name}.{module.name}"] = import_module(f"{package.__name__}.{module.name}")
