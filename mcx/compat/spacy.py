"""The spaCy component ``"mcx"``. spaCy finds it by its entry point, so ``nlp.add_pipe("mcx")`` needs no import.

spaCy imports this module whenever it makes a pipeline, so the models are imported only when they are used.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import minibatch

from mcx._types import Opinion, Span, Statement, StrPath

KEY = "mcx"  # in `Doc.user_data`, which holds only plain values, so that a Doc can be saved
FILE = "analyzer.mcx"


@Language.factory("mcx", default_config={"model": None, "neutral": False, "opinions": True})
def make_component(nlp: Language, name: str, model: str | None, neutral: bool, opinions: bool) -> "Component":
    return Component(model, neutral, opinions)


class Component:
    """Sets ``doc._.sentiment``, ``doc._.sentiment_probability``, ``doc._.statements`` and ``doc._.opinions``.

    The span groups "statements", "targets" and "expressions" hold the same places, labelled by kind or polarity.

    Parameters
    ----------
    model : path or None
        A saved `mcx.Analyzer`. By default the bundled models are used as they are, and there are no themes.
    neutral, opinions : bool
        As for `mcx.analyze`, if there is no `model`.
    """

    def __init__(self, model: StrPath | None, neutral: bool, opinions: bool) -> None:
        self._model, self._options = model, {"neutral": neutral, "opinions": opinions}
        self._analyzer: Any = None
        _register()

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 1000) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            for doc, review in zip(batch, self._loaded().analyze([doc.text for doc in batch]), strict=True):
                doc.user_data[KEY] = review[2:]
                doc.spans["statements"] = _spans(doc, [(each.span, each.kind) for each in review.statements])
                doc.spans["targets"] = _spans(doc, [(each.target, each.polarity) for each in review.opinions])
                doc.spans["expressions"] = _spans(
                    doc, [(each.expression, each.polarity) for each in review.opinions]
                )
                yield doc

    def to_disk(self, path: StrPath, exclude: Iterable[str] = ()) -> None:
        """A user's analyser is saved with the pipeline, which then no longer needs the first file."""
        Path(path).mkdir(exist_ok=True)
        if self._model is not None:
            self._loaded().save(Path(path, FILE))

    def from_disk(self, path: StrPath, exclude: Iterable[str] = ()) -> Self:
        if Path(path, FILE).exists():
            self._model, self._analyzer = Path(path, FILE), None
        return self

    def _loaded(self) -> Any:
        from mcx._archive import load_as
        from mcx.analysis.analyzer import Analyzer
        from mcx.analysis.models import Models

        if self._analyzer is None and self._model is not None:
            self._analyzer = load_as(Analyzer, self._model)
        elif self._analyzer is None:
            self._analyzer = Analyzer._of(Models.load(None, None, **self._options).prepared([], False, 1))
        return self._analyzer


def _spans(doc: Doc, labelled: list[tuple[Span | None, str | None]]) -> list[Any]:
    """The two tokenisers may differ, so a span widens to spaCy's tokens."""
    spans = (
        doc.char_span(*span, label=label or "", alignment_mode="expand")
        for span, label in dict.fromkeys(labelled)
        if span
    )
    return [span for span in spans if span is not None]


def _stored(doc: Doc) -> Any:
    return doc.user_data.get(KEY, (None, None, (), ()))


def _opinions(doc: Doc) -> list[Opinion]:
    return [
        Opinion(target and Span(*target), expression and Span(*expression), *rest)
        for target, expression, *rest in _stored(doc)[2]
    ]


def _statements(doc: Doc) -> list[Statement]:
    return [
        Statement(Span(*span), kind, confidence, general, list(themes), column)
        for span, kind, confidence, general, themes, column in _stored(doc)[3]
    ]


def _sentiment(doc: Doc) -> Any:
    return _stored(doc)[0]


def _sentiment_probability(doc: Doc) -> float | None:
    return _stored(doc)[1]


def _register() -> None:
    """Only once the component is wanted, since other packages may use the same names."""
    for getter in (_sentiment, _sentiment_probability, _opinions, _statements):
        Doc.set_extension(getter.__name__.lstrip("_"), getter=getter, force=True)
