"""Exact-span scores for extracted opinions."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from mcx._types import Opinion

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
    unit : {"target", "expression", "triplet"}
        What must match: an explicit target, an expression, or target, expression and polarity together.
        Triplets include those with an implicit target.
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
