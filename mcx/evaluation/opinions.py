"""Exact-span scores for extracted opinions."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mcx._types import Opinion, Span
from mcx.datasets.opinions import MarkedTexts
from mcx.evaluation.table import Row, Table
from mcx.targets.confidence import judge
from mcx.targets.marks import NO_SPAN, Marks, polarity_code

if TYPE_CHECKING:
    from mcx.targets.extractor import TargetExtractor

Opinions = Sequence[Sequence[Opinion]]
_KEYS: dict[str, Callable[[Opinion], Hashable]] = {
    "target": lambda opinion: opinion.target and tuple(opinion.target),
    "expression": lambda opinion: opinion.expression and tuple(opinion.expression),
    "triplet": lambda opinion: (_KEYS["target"](opinion), _KEYS["expression"](opinion), opinion.polarity),
}


class Scores(NamedTuple):
    """Precision, recall and their harmonic mean, from 0 to 1."""

    precision: float
    recall: float
    f1: float


def scores_of(right: int, predicted: int, gold: int) -> Scores:
    return Scores(right / max(predicted, 1), right / max(gold, 1), 2 * right / max(predicted + gold, 1))


def opinion_scores(gold: Opinions, predicted: Opinions, unit: str = "target") -> Scores:
    """Compare two lists of opinions per text. A partial overlap is an error, and repeats count once.

    Parameters
    ----------
    gold, predicted : one list of Opinion per text
        The true opinions and the found ones, for the same texts in the same order.
    unit : {"target", "expression", "triplet"}, default "target"
        What must match: an explicit target, an expression, or target, expression and polarity together.
        Triplets include those with an implicit target.

    Returns
    -------
    Scores
        A named tuple of ``precision``, ``recall`` and ``f1``, from 0 to 1, pooled over the texts.

    Examples
    --------
    >>> fan, lid = Opinion(Span(4, 7), None), Opinion(Span(22, 25), None)
    >>> opinion_scores([[fan, lid]], [[fan]])
    Scores(precision=1.0, recall=0.5, f1=0.6666666666666666)
    """
    if unit not in _KEYS:
        raise ValueError(f"unit must be one of {', '.join(_KEYS)}; got {unit!r}")
    if len(gold) != len(predicted):
        raise ValueError(
            f"there are gold opinions for {len(gold)} texts but predictions for {len(predicted)}"
        )
    wanted, found = (
        {(text, key) for text, each in enumerate(side) for key in map(_KEYS[unit], each) if key is not None}
        for side in (gold, predicted)
    )
    return scores_of(len(wanted & found), len(found), len(wanted))


def negative_scores(gold: Opinions, predicted: Opinions) -> Scores:
    """Score the negative class over the gold pairs, given predictions for their expressions."""
    outcomes = []
    for wanted, found in zip(gold, predicted, strict=True):
        by_expression = {opinion.expression: opinion.polarity for opinion in found}
        by_pair = {opinion[:2]: opinion.polarity for opinion in found}
        for opinion in wanted:
            polarity = by_pair.get(opinion[:2], by_expression.get(opinion.expression))
            outcomes.append((opinion.polarity == "negative", polarity == "negative"))
    return scores_of(
        sum(a and b for a, b in outcomes), sum(b for _, b in outcomes), sum(a for a, _ in outcomes)
    )


def criticised_scores(gold: Opinions, predicted: Opinions) -> Scores:
    """Score the targets of negative opinions. One that overlaps counts."""
    counts = np.zeros((2, 2))
    for pair in zip(gold, predicted, strict=True):
        sides = [{one.target for one in each if one.target and one.polarity == "negative"} for each in pair]
        for row, (own, others) in enumerate((sides, sides[::-1])):
            counts[row] += sum(any(a[0] < b[1] and b[0] < a[1] for b in others) for a in own), len(own)
    recall, precision = (counts[:, 0] / counts[:, 1].clip(1)).tolist()
    return Scores(precision, recall, 2 * precision * recall / (precision + recall or 1))


def stance_accuracy(model: "TargetExtractor", corpus: MarkedTexts) -> float:
    """The share of the targets that get their polarity when they are given. One with two polarities is left out."""
    gold = []
    for opinions in corpus.opinions:
        pairs = list(
            dict.fromkeys((one.target, one.polarity) for one in opinions if one.target and one.polarity)
        )
        gold.append([pair for pair in pairs if sum(other[0] == pair[0] for other in pairs) == 1])
    found = model.predict(corpus.texts, targets=[[target for target, _ in pairs] for pairs in gold])
    both = zip(chain.from_iterable(gold), chain.from_iterable(found), strict=True)
    return float(np.mean([polarity == opinion.polarity for (_, polarity), opinion in both]))


def expressions_of(corpus: MarkedTexts) -> list[list[Span]]:
    return [[opinion.expression for opinion in each if opinion.expression] for each in corpus.opinions]


def model_table(
    title: str, scored: Iterable[tuple[str, "TargetExtractor", MarkedTexts]], note: str = ""
) -> Table:
    """Score each extractor on its corpus, from raw text and with the expressions given."""
    rows: list[Row] = []
    for name, model, corpus in scored:
        found, spans = model.predict(corpus.texts), expressions_of(corpus)
        scores: list[float | None] = [*opinion_scores(corpus.opinions, found), None, None, None]
        if any(spans):
            scores[3:5] = (
                opinion_scores(corpus.opinions, found, unit).f1 for unit in ("expression", "triplet")
            )
            scores[5] = opinion_scores(corpus.opinions, model.predict(corpus.texts, spans)).f1
        rows.append([name, *(score and 100 * score for score in scores)])
    columns = [
        "Corpus",
        "Target P",
        "Target R",
        "Target F1",
        "Expression F1",
        "Triplet F1",
        "Target F1, given",
    ]
    return Table(
        title, columns, rows, f"Exact spans. In the last column the expressions are given. {note}".strip()
    )


def overlap_outcomes(gold: Opinions, predicted: Opinions) -> list[bool]:
    """Whether each predicted opinion is right, in the sense that its confidence estimates."""
    return judge(_as_marks(predicted), _as_marks(gold)).tolist()


def _as_marks(opinions: Opinions) -> Marks:
    return Marks.of(
        [
            (
                text,
                *(opinion.target or NO_SPAN),
                *(opinion.expression or NO_SPAN),
                polarity_code(opinion.polarity),
            )
            for text, each in enumerate(opinions)
            for opinion in each
        ]
    )
