"""python-crfsuite's interface on mcx's engine: ``from mcx.compat import pycrfsuite``."""

from mcx.compat.pycrfsuite import _dumpparser, _logparser  # noqa: F401  programs reach them by these names
from mcx.compat.pycrfsuite._items import ItemSequence
from mcx.compat.pycrfsuite._tagger import Tagger
from mcx.compat.pycrfsuite._trainer import BaseTrainer, CRFSuiteError, Trainer

CRFSUITE_VERSION = "0.12.2"  # whose behaviour and model files these are

__all__ = ["CRFSUITE_VERSION", "BaseTrainer", "CRFSuiteError", "ItemSequence", "Tagger", "Trainer"]
