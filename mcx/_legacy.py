"""What release 1.0's pickles need.

They name private classes and hold those classes' fields. So each class in `PICKLED_CLASSES` must stay
importable from its module, if only as an alias, and a field that is renamed goes into `_RENAMED`.
Later pickles of models hold only a public name and the stored state; see `Saveable`.
"""

from typing import Any

PICKLED_CLASSES = {
    "_ext.tables": "KeyTable StringTable",
    "_types": "Opinion OpinionTable Span",
    "analysis.aspects": "Aspect Aspects Quote",
    "analysis.batches": "Batch Findings",
    "analysis.naming": "Namer",
    "analysis.quotes": "BestQuotes",
    "analysis.result": "Analysis Review",
    "analysis.summary": "Summary",
    "analysis.tally": "Tally",
    "crf.encoders": "ItemEncoder MatrixEncoder RowEncoder",
    "crf.estimator": "CRF",
    "crf.fitting": "TrainingLog",
    "crf.labeller": "Labeller",
    "crf.model": "Model",
    "crf.templates": "Templates",
    "crf.weights": "Weights",
    "markov": "MarkovChainClassifier",
    "selection": "TermSelector",
    "sentiment.adaptive": "AdaptiveModel",
    "sentiment.classifier": "SentimentClassifier",
    "sentiment.linear": "Linear",
    "sentiment.paper": "PaperModel",
    "sentiment.source": "Source",
    "syntax.annotations": "Annotations Labels",
    "syntax.backends": "ConlluParser SpacyParser StanzaParser",
    "syntax.dependencies": "DependencyModel Perceptron",
    "syntax.parser": "Parser",
    "targets.domain": "Domain",
    "targets.extractor": "TargetExtractor",
    "targets.paper": "PaperModel",
    "targets.polarity": "PolarityModel",
    "targets.rich": "RichModel",
    "text.columns": "WordTable",
    "text.tokens": "Tokens",
    "text.vectorizer": "Vectorizer",
    "text.vocabulary": "Vocabulary",
}

# Each class's old fields, and their present names; None for one that is gone.
_RENAMED: dict[str, dict[str, str | None]] = {
    "Annotations": {f"_{name}": name for name in ("tokens", "tags", "chunks", "heads", "relations")},
    "Summary": {f"_{name}": name for name in ("votes", "spellings", "expressions", "quotes")}
    | {"_reviews": "mentions", "_namer": None, "_ranking": None},
}


class RenamedFields:
    """A base for a class whose fields have changed their names since they were first pickled."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        renamed = _RENAMED[type(self).__name__]
        vars(self).update({new: value for old, value in state.items() if (new := renamed.get(old, old))})
