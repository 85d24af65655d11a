"""The results that `mcx.analyze` and `mcx.iter_analyze` return."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, overload

import numpy as np

from mcx._types import Opinion, Span, Statement, StrPath
from mcx.analysis.aspects import Aspects
from mcx.analysis.batches import Batch, Findings
from mcx.analysis.highlight import highlight, html_table, list_statements
from mcx.analysis.naming import Groups
from mcx.analysis.summarizer import Summarizer
from mcx.analysis.summary import rank_themes
from mcx.analysis.theme_counts import ThemeCounts
from mcx.analysis.themes import Themes, warn_if_undiscovered
from mcx.text.sections import Joined, column_at

if TYPE_CHECKING:
    import pandas as pd

    from mcx.report.document import Report

Part: TypeAlias = tuple[Batch, Findings]
SHOWN_REVIEWS = 20
SHOWN_CHARACTERS = 2000
_COLUMN_TYPES = dict.fromkeys(("row", "start", "end"), "int64") | {"general": "bool"}
_COLUMN_TYPES |= dict.fromkeys(("probability", "confidence"), "float64")


class Review(NamedTuple):
    """One analysed text.

    Attributes
    ----------
    row : int
        Its position in the input, from 0.
    text : str or None
    sentiment : label or None
        None for a blank or missing text, and for a non-answer such as "N/A".
    probability : float or None
        The probability of that sentiment.
    opinions : list of Opinion
    statements : list of Statement
        Each point that the text makes, in reading order.
    """

    row: int
    text: str | None
    sentiment: Any
    probability: float | None
    opinions: list[Opinion]
    statements: Sequence[Statement] = ()  # the default serves release 1.0's pickles

    @property
    def themes(self) -> list[str]:
        """The names of its statements' themes, each once."""
        return list(dict.fromkeys(name for statement in self.statements for name in statement.themes))

    def _repr_html_(self) -> str:
        return _as_html([self], 1)


class Analysis(Sequence[Review]):
    """One `Review` for each text, in order. ``one + other`` joins two runs of one `Analyzer`."""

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

    def __add__(self, other: "Analysis") -> "Analysis":
        if not isinstance(other, Analysis):
            return NotImplemented
        if len({tuple(findings.classes) for _, findings in self._parts + other._parts}) > 1:
            raise ValueError(
                "these results have different classes of sentiment; add only those of one analyser"
            )
        later = [
            (replace(batch, first_row=batch.first_row + len(self)), findings)
            for batch, findings in other._parts
        ]
        indexed = self._index is not None and other._index is not None
        return Analysis(self._parts + later, self._index.append(other._index) if indexed else None)

    def __eq__(self, other: object) -> bool:
        return list(self) == list(other) if isinstance(other, Analysis) else NotImplemented

    def __repr__(self) -> str:
        opinions = sum(len(findings.opinions.polarities) for _, findings in self._parts)
        statements = sum(len(findings.statements.kinds) for _, findings in self._parts)
        return f"<Analysis of {len(self):,} texts with {opinions:,} opinions in {statements:,} statements>"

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
        return summarizer.summary().aspects()

    def themes(self) -> Themes:
        """List the themes of the statements.

        Returns
        -------
        Themes
            ``ranked("complaint")`` gives the top problems, each with its reviews.

        Warns
        -----
        DataWarning
            If no themes were discovered, with the reason.
        """
        counts = ThemeCounts()
        for batch, findings in self._parts:
            counts.add(batch.first_row, findings)
        n_reviews = sum(np.count_nonzero(findings.sentiments >= 0) for _, findings in self._parts)
        return warn_if_undiscovered(Themes(counts, len(self), int(n_reviews)))

    def report(
        self,
        path: StrPath | None = None,
        *,
        dates: Iterable[Any] | None = None,
        ratings: Iterable[Any] | None = None,
        groups: Iterable[Any] | None = None,
        ids: Iterable[Any] | None = None,
        title: str = "",
        day_first: bool | None = None,
        aspects: Groups | None = None,
        rating_scale: str | None = None,
    ) -> "Report":
        """Make the report of ``mcx analyze``. Its rows are numbered as here, from 0.

        Parameters
        ----------
        path : path, optional
            Also write it there, as the page (``.html``), the workbook (``.xlsx``) or the figures (``.json``).
        dates, ratings, groups, ids : columns, optional
            Each has one value for each text, in their order. They add what changed, what each problem costs,
            who differs, and your own name for each review.
        title : str, optional
        day_first : bool, optional
            How to read a date such as "01/02/2024", if the others do not show it.
        aspects : dict, optional
            Your own aspects, as `aspects` takes them.
        rating_scale : str, optional
            Such as "1-5", "1-7", "nps" or "Poor,Fair,Good", if the ratings do not show it.

        Returns
        -------
        Report
            It shows in a notebook, and has ``save(path)`` and ``to_dict()``.
        """
        from mcx.report.document import Report  # the one import that points up

        columns = {"ids": ids, "groups": groups, "dates": dates, "ratings": ratings}
        report = Report(self, columns, title, day_first, aspects, rating_scale)
        if path is not None:
            report.save(path)
        return report

    def to_dataframe(self, opinions: bool = False, *, statements: bool = False) -> "pd.DataFrame":
        """Convert the results to a pandas table.

        Parameters
        ----------
        opinions : bool, default False
            Give a row to each opinion, and not to each text.
        statements : bool, default False
            Give a row to each statement.

        Returns
        -------
        DataFrame
            For texts, the fields and the ``themes`` of `Review`, under the input's index if it was a Series.
            For opinions, the text's ``row`` and the fields of `Opinion`, with words in place of spans. For
            statements, the text's ``row``, their ``text``, ``start`` and ``end``, and the other fields of `Statement`.
        """
        if opinions and statements:
            raise ValueError("a table has a row for each opinion or for each statement; ask for one of them")
        rows: list[tuple[Any, ...]]
        if statements:
            rows = [
                (review.row, _words(review, each.span), *each.span, *each[1:])
                for review in self
                for each in review.statements
            ]
            return _frame(rows, ["row", "text", *Span._fields, *Statement._fields[1:]])
        if opinions:
            rows = [
                (review.row, _words(review, each.target), _words(review, each.expression), *each[2:])
                for review in self
                for each in review.opinions
            ]
            return _frame(rows, ["row", *Opinion._fields])
        return _frame([(*review, review.themes) for review in self], [*Review._fields, "themes"], self._index)

    def _repr_html_(self) -> str:
        return _as_html(self[:SHOWN_REVIEWS], len(self))


class AnalysisStream(Iterator[Review]):
    """An iterator of `Review` that keeps a bounded summary of what it has analysed."""

    def __init__(self, parts: Iterator[Part], groups: Groups | None) -> None:
        self._summarizer = Summarizer(groups)
        self._reviews = _reviews(parts, self._summarizer)

    def __next__(self) -> Review:
        return next(self._reviews)

    def aspects(self) -> Aspects:
        """The aspects of the batches read so far: of the whole input, once the iterator is exhausted.

        Returns
        -------
        Aspects
            The most discussed first.
        """
        return self._summarizer.summary().aspects()

    def themes(self) -> Themes:
        """List the themes of the batches read so far: of the whole input, once the iterator is exhausted.

        Returns
        -------
        Themes
            ``ranked("complaint")`` gives the top problems, each with its reviews.

        Warns
        -----
        DataWarning
            If no themes were discovered, with the reason.
        """
        return warn_if_undiscovered(rank_themes(self._summarizer.summary()))


def _reviews(parts: Iterator[Part], summarizer: Summarizer) -> Iterator[Review]:
    for batch, findings in parts:
        summarizer.add(batch, findings)
        for index in range(len(batch.texts)):
            yield _review(batch, findings, index)


def _review(batch: Batch, findings: Findings, index: int) -> Review:
    row, text, code = batch.first_row + index, batch.texts[index], findings.sentiments[index]
    if code < 0:
        return Review(row, text, None, None, [], [])
    statements = findings.statements_of(index)
    if isinstance(text, Joined):
        statements = [each._replace(column=column_at(text, each.span.start)) for each in statements]
    points = findings.opinions.of_text(index), statements
    return Review(row, text, findings.classes[code], float(findings.probabilities[index]), *points)


def _frame(rows: list[tuple[Any, ...]], columns: list[str], index: Any = None) -> "pd.DataFrame":
    import pandas as pd

    frame = pd.DataFrame(rows, columns=columns, index=index, dtype=object)
    return frame.astype({name: kind for name, kind in _COLUMN_TYPES.items() if name in columns})


def _words(review: Review, span: Span | None) -> str | None:
    return review.text[span.start : span.end] if review.text and span else None


def _as_html(reviews: Sequence[Review], total: int) -> str:
    rows = []
    for review in reviews:
        text = review.text or ""
        shown = text if len(text) <= SHOWN_CHARACTERS else text[:SHOWN_CHARACTERS] + "…"
        sentiment = "" if review.sentiment is None else f"{review.sentiment} {review.probability:.0%}"
        statements = [each for each in review.statements if each.span.start < SHOWN_CHARACTERS]
        marked = highlight(shown, review.opinions[:500], inline_style=True)
        rows.append((review.row, sentiment, marked, list_statements(shown, statements)))
    return html_table(("row", "sentiment", "text", "statements"), rows, total)
