"""Opinion mining in domains that nobody labelled.

Each name loads its module on first use, so importing mcx costs almost nothing.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

from mcx._forks import importing as _importing
from mcx._version import __version__ as __version__

if _TYPE_CHECKING:
    from mcx import datasets as datasets
    from mcx import distributed as distributed
    from mcx import evaluation as evaluation
    from mcx._archive import load as load
    from mcx._cooccurrence import cooccurrence as cooccurrence
    from mcx._errors import AdaptationWarning as AdaptationWarning
    from mcx._errors import DataWarning as DataWarning
    from mcx._errors import ModelFileError as ModelFileError
    from mcx._types import Opinion as Opinion
    from mcx._types import Span as Span
    from mcx._types import Statement as Statement
    from mcx.analysis.analyzer import Analyzer as Analyzer
    from mcx.analysis.aspects import Aspect as Aspect
    from mcx.analysis.aspects import Aspects as Aspects
    from mcx.analysis.joining import join_columns as join_columns
    from mcx.analysis.pipeline import analyze as analyze
    from mcx.analysis.pipeline import iter_analyze as iter_analyze
    from mcx.analysis.result import Analysis as Analysis
    from mcx.analysis.result import AnalysisStream as AnalysisStream
    from mcx.analysis.result import Review as Review
    from mcx.analysis.themes import Theme as Theme
    from mcx.analysis.themes import Themes as Themes
    from mcx.crf.estimator import CRF as CRF
    from mcx.markov import MarkovChainClassifier as MarkovChainClassifier
    from mcx.report.document import Report as Report
    from mcx.selection import TermSelector as TermSelector
    from mcx.sentiment.classifier import SentimentClassifier as SentimentClassifier
    from mcx.syntax.backends import ConlluParser as ConlluParser
    from mcx.syntax.backends import SpacyParser as SpacyParser
    from mcx.syntax.backends import StanzaParser as StanzaParser
    from mcx.syntax.parser import Parser as Parser
    from mcx.targets.extractor import TargetExtractor as TargetExtractor
    from mcx.text.vectorizer import Vectorizer as Vectorizer
    from mcx.themes.model import ThemeModel as ThemeModel

_SUBMODULES = ("datasets", "distributed", "evaluation")
_HOMES = {
    "AdaptationWarning": "_errors",
    "Analysis": "analysis.result",
    "AnalysisStream": "analysis.result",
    "Analyzer": "analysis.analyzer",
    "Aspect": "analysis.aspects",
    "Aspects": "analysis.aspects",
    "CRF": "crf.estimator",
    "ConlluParser": "syntax.backends",
    "DataWarning": "_errors",
    "MarkovChainClassifier": "markov",
    "ModelFileError": "_errors",
    "Opinion": "_types",
    "Parser": "syntax.parser",
    "Report": "report.document",
    "Review": "analysis.result",
    "SentimentClassifier": "sentiment.classifier",
    "SpacyParser": "syntax.backends",
    "Span": "_types",
    "StanzaParser": "syntax.backends",
    "Statement": "_types",
    "TargetExtractor": "targets.extractor",
    "TermSelector": "selection",
    "Theme": "analysis.themes",
    "ThemeModel": "themes.model",
    "Themes": "analysis.themes",
    "Vectorizer": "text.vectorizer",
    "analyze": "analysis.pipeline",
    "cooccurrence": "_cooccurrence",
    "iter_analyze": "analysis.pipeline",
    "join_columns": "analysis.joining",
    "load": "_archive",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES and name not in _SUBMODULES:
        raise AttributeError(f"module 'mcx' has no attribute {name!r}")
    with _importing:
        module = _import_module(f"mcx.{_HOMES.get(name, name)}")
    return globals().setdefault(name, getattr(module, name) if name in _HOMES else module)


def __dir__() -> list[str]:
    return sorted([*_HOMES, *_SUBMODULES, "__version__"])
