"""What a summary says about each aspect."""

import math
from typing import TYPE_CHECKING, NamedTuple

from mcx._types import Span
from mcx.analysis.highlight import html_table

if TYPE_CHECKING:
    import pandas as pd


class Quote(NamedTuple):
    """Words from the review in `row`. The spans point into the quote's own `text`."""

    row: int
    text: str
    target: Span | None
    expression: Span | None
    polarity: str


class Aspect(NamedTuple):
    """One thing that reviews judge, under all its spellings.

    Attributes
    ----------
    name : str
        Its commonest spelling, or the name of the caller's group.
    reviews : int
        The reviews that give an opinion on it.
    praise, criticism : int
        The reviews that praise it, and those that criticise it. One review may do both.
    net : float
        ``(praise - criticism) / (praise + criticism)``, from -1 to 1.
    interval : tuple of float
        The 95% Wilson interval of `net`. It allows for the number of reviews, not for the models' errors.
    expressions : dict
        For "positive" and "negative", the commonest expressions as (words, count).
    quotes : list of Quote
        The clearest few of each polarity.
    """

    name: str
    reviews: int
    praise: int
    criticism: int
    net: float
    interval: tuple[float, float]
    expressions: dict[str, list[tuple[str, int]]]
    quotes: list[Quote]


class Aspects(list[Aspect]):
    """A list of `Aspect`, the most discussed first."""

    def likes(self, count: int = 10) -> list[Aspect]:
        """The aspects that stand out for their praise, the most praised first.

        Parameters
        ----------
        count : int, default 10
            How many to return, at most.

        Returns
        -------
        list of Aspect
            Chosen by ``praise² / (praise + criticism)``, so that both the number and the share count.
        """
        return self._standing_out("praise", count)

    def dislikes(self, count: int = 10) -> list[Aspect]:
        """The aspects that stand out for their criticism, the most criticised first.

        Parameters
        ----------
        count : int, default 10
            How many to return, at most.

        Returns
        -------
        list of Aspect
            Chosen by ``criticism² / (praise + criticism)``, so that both the number and the share count.
        """
        return self._standing_out("criticism", count)

    def to_dataframe(self) -> "pd.DataFrame":
        """Convert the list to a pandas table.

        Returns
        -------
        DataFrame
            One row for each aspect, and a column for each field of `Aspect`.
        """
        import pandas as pd

        return pd.DataFrame(self, columns=Aspect._fields)

    def _standing_out(self, side: str, count: int) -> list[Aspect]:
        sided = [aspect for aspect in self if getattr(aspect, side)]
        sided.sort(key=lambda aspect: -salience(getattr(aspect, side), aspect.praise + aspect.criticism))
        return sorted(sided[:count], key=lambda aspect: -getattr(aspect, side))

    def _repr_html_(self) -> str:
        rows = [
            (
                a.name,
                a.reviews,
                a.praise,
                a.criticism,
                f"{a.net:+.2f}",
                _typical(a, "positive"),
                _typical(a, "negative"),
            )
            for a in self[:30]
        ]
        columns = ("aspect", "reviews", "praise", "criticism", "net", "praised as", "criticised as")
        return html_table(columns, rows, len(self))


def salience(votes: int, total: int) -> float:
    """Votes times their share: a thing that everyone mentions is not a top complaint for a few dissenters."""
    return votes * votes / total


def wilson(successes: int, trials: int) -> tuple[float, float]:
    """The 95% score interval of a share."""
    if not trials:
        return 0.0, 1.0
    z = 1.959964
    centre = (successes + z * z / 2) / (trials + z * z)
    reach = z * math.sqrt(successes * (trials - successes) / trials + z * z / 4) / (trials + z * z)
    return centre - reach if successes else 0.0, centre + reach if successes < trials else 1.0


def _typical(aspect: Aspect, polarity: str) -> str:
    return ", ".join(words for words, _ in aspect.expressions[polarity][:3])
