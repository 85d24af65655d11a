"""The results that `mcx.analyze` and `mcx.iter_analyze` return."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, overload

from mcx._types import Opinion, Span
from mcx.analysis.aspects import Aspects
from mcx.analysis.batches import Batch, Findings
from mcx.analysis.highlight import highlight, html_table
from mcx.analysis.naming import Groups
from mcx.analysis.summarizer import Summarizer

if TYPE_CHECKING:
    import pandas as pd

Part: TypeAlias = tuple[Batch, Findings]
SHOWN_REVIEWS = 20
SHOWN_CHARACTERS = 2000


class Review(NamedTuple):
    """One analysed text.

    Attributes
    ----------
    row : int
        Its position in the input, from 0.
    text : str or None
    sentiment : label or None
        None for a blank or missing text.
    probability : float or None
        The probability of that sentiment.
    opinions : list of Opinion
    """

    row: int
    text: str | None
    sentiment: Any
    probability: float | None
    opinions: list[Opinion]

    def _repr_html_(self) -> str:
        return _as_html([self], 1)


class Analysis(Sequence[Review]):
    """One `Review` for each text, in order."""

    def __init__(self, parts: list[Part], index: Any = None) -> None:
        self._parts = parts
        self._index = index
        self._bounds = [0, *(batch.first_row + len(batch.texts) for batch, _ in parts)]

    def __len__(self) -> int:
        return self._bounds[-1]

    @overload
    def __getitem__(self, index: int) -> Review: ...
    @overload
    def __getitem__(self, index: slice) -> list[Review]: ...
    def __getitem__(self, index: int | slice) -> Review | list[Review]:
        if isinstance(index, slice):
            return [self[row] for row in range(len(self))[index]]
        if not -len(self) <= index < len(self):
            raise IndexError(f"there is no row {index} among {len(self)}")
        row = int(index) % len(self)
        batch, findings = self._parts[bisect_right(self._bounds, row) - 1]
        return _review(batch, findings, row - batch.first_row)

    def __eq__(self, other: object) -> bool:
        return list(self) == list(other) if isinstance(other, Analysis) else NotImplemented

    def __repr__(self) -> str:
        opinions = sum(len(findings.opinions.polarities) for _, findings in self._parts)
        return f"<Analysis of {len(self):,} texts with {opinions:,} opinions>"

    def aspects(self, groups: Groups | None = None) -> Aspects:
        """The things that the reviews judge, the most discussed first.

        Parameters
        ----------
        groups : dict, optional
            Your own aspects, such as ``{"battery": ["charge", "power"]}``. A target that contains one of a
            group's phrases, or its name, counts for that group. Other targets are grouped as usual.

        Returns
        -------
        Aspects
            A list of `Aspect`, each with its counts of praise and criticism, its expressions and its quotes.

        Examples
        --------
        >>> result = mcx.analyze(["The battery is great.", "The battery is terrible."])
        >>> [(aspect.name, aspect.praise, aspect.criticism) for aspect in result.aspects()]
        [('battery', 1, 1)]
        >>> result.aspects({"power": ["battery", "charger"]})[0].name
        'power'
        """
        summarizer = Summarizer(groups)
        for part in self._parts:
            summarizer.add(*part)
        return summarizer.summary.aspects()

    def to_dataframe(self, opinions: bool = False) -> "pd.DataFrame":
        """Convert the results to a pandas table.

        Parameters
        ----------
        opinions : bool, default False
            Give a row to each opinion, and not to each text.

        Returns
        -------
        DataFrame
            For texts, the fields of `Review`, under the input's index if it was a Series. For opinions, the
            text's ``row`` and the fields of `Opinion`, with words in place of spans.

        Examples
        --------
        >>> result = mcx.analyze(["The battery is great but the screen is too dim."])
        >>> result.to_dataframe().columns.tolist()
        ['row', 'text', 'sentiment', 'probability', 'opinions']
        >>> result.to_dataframe(opinions=True)[["row", "target", "polarity"]]
           row   target  polarity
        0    0  battery  positive
        1    0   screen  negative
        """
        import pandas as pd

        if not opinions:
            return pd.DataFrame(list(self), columns=Review._fields, index=self._index, dtype=object).astype(
                {"row": "int64", "probability": "float64"}
            )
        rows = [
            (review.row, _words(review, opinion.target), _words(review, opinion.expression), *opinion[2:])
            for review in self
            for opinion in review.opinions
        ]
        frame = pd.DataFrame(rows, columns=["row", *Opinion._fields], dtype=object)
        return frame.astype({"row": "int64", "confidence": "float64"})

    def _repr_html_(self) -> str:
        return _as_html(self[:SHOWN_REVIEWS], len(self))


class AnalysisStream(Iterator[Review]):
    """An iterator of `Review` that keeps a bounded summary of what it has analysed."""

    def __init__(self, parts: Iterator[Part], groups: Groups | None) -> None:
        summarizer = Summarizer(groups)
        self._summary, self._reviews = summarizer.summary, _reviews(parts, summarizer)

    def __next__(self) -> Review:
        return next(self._reviews)

    def aspects(self) -> Aspects:
        """The aspects of the batches read so far: of the whole input, once the iterator is exhausted.

        Returns
        -------
        Aspects
            The most discussed first.
        """
        return self._summary.aspects()


def _reviews(parts: Iterator[Part], summarizer: Summarizer) -> Iterator[Review]:
    for batch, findings in parts:
        summarizer.add(batch, findings)
        for index in range(len(batch.texts)):
            yield _review(batch, findings, index)


def _review(batch: Batch, findings: Findings, index: int) -> Review:
    row, text, code = batch.first_row + index, batch.texts[index], findings.sentiments[index]
    if code < 0:
        return Review(row, text, None, None, [])
    probability = float(findings.probabilities[index])
    return Review(row, text, findings.classes[code], probability, findings.opinions.of_text(index))


def _words(review: Review, span: Span | None) -> str | None:
    return review.text[span.start : span.end] if review.text and span else None


def _as_html(reviews: Sequence[Review], total: int) -> str:
    rows = []
    for review in reviews:
        text = review.text or ""
        shown = text if len(text) <= SHOWN_CHARACTERS else text[:SHOWN_CHARACTERS] + "…"
        sentiment = "" if review.sentiment is None else f"{review.sentiment} {review.probability:.0%}"
        rows.append((review.row, sentiment, highlight(shown, review.opinions[:500], inline_style=True)))
    return html_table(("row", "sentiment", "text"), rows, total)
