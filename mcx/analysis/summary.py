"""Counts and quotes over any number of rows, in bounded memory."""

from collections import Counter
from typing import Any

import numpy as np

from mcx._types import POLARITIES, owners_of
from mcx.analysis.aspects import Aspect, Aspects, wilson
from mcx.analysis.batches import Batch, Findings
from mcx.analysis.naming import GENERAL, LONGEST_PHRASE, Groups, Namer, tidy
from mcx.analysis.quotes import BestQuotes, cut_quote, merits
from mcx.analysis.tally import Tally

MAX_ASPECTS = 20_000
MAX_EXPRESSIONS = 100_000
TYPICAL_EXPRESSIONS = 8
NEGATIVE, POSITIVE = POLARITIES.index("negative"), POLARITIES.index("positive")

# One review's opinion of one aspect, however often it is repeated: index in the batch, key, polarity.
Vote = tuple[int, str, int]


class Summary:
    """What many reviews say together.

    Attributes
    ----------
    rows : int
        The rows seen, blank ones included.
    sentiments : dict
        The number of reviews with each sentiment.
    """

    def __init__(self, groups: Groups | None = None) -> None:
        self.rows = 0
        self.sentiments: Counter[Any] = Counter()
        self._namer = Namer(groups)
        self._reviews = Tally(MAX_ASPECTS)  # key
        self._votes: Counter[tuple[str, int]] = Counter()  # (key, polarity)
        self._spellings = Tally(4 * MAX_ASPECTS)  # (key, spelling)
        self._expressions = Tally(MAX_EXPRESSIONS)  # ((key, polarity), words)
        self._quotes: dict[tuple[str, int], BestQuotes] = {}
        self._ranking: dict[str, Aspect] | None = None  # until more is added

    def aspects(self) -> Aspects:
        """The things that the reviews judge, the most discussed first."""
        return Aspects(aspect for key, aspect in self._rank().items() if key != GENERAL)

    def _by_key(self) -> dict[str, Aspect]:
        """Every aspect, GENERAL too, for readers that change none of them."""
        if self._ranking is None:
            self._ranking = self._rank()
        return dict(self._ranking)

    def _rank(self) -> dict[str, Aspect]:
        spellings, expressions = self._spellings.ranked(), self._expressions.ranked()
        aspects = {}
        for key, reviews in sorted(self._reviews.counts.items(), key=lambda entry: (-entry[1], entry[0])):
            sides = {"positive": (key, POSITIVE), "negative": (key, NEGATIVE)}
            praise, criticism = (self._votes[side] for side in sides.values())
            low, high = wilson(praise, praise + criticism)
            best = (self._quotes[side] for side in sides.values() if side in self._quotes)
            aspects[key] = Aspect(
                name=spellings[key][0][0] if key in spellings else key,
                reviews=reviews,
                praise=praise,
                criticism=criticism,
                net=(praise - criticism) / max(1, praise + criticism),
                interval=(2 * low - 1, 2 * high - 1),
                expressions={p: expressions.get(side, [])[:TYPICAL_EXPRESSIONS] for p, side in sides.items()},
                quotes=[quote for quotes in best for _, quote in quotes.entries],
            )
        return aspects

    def _add(self, batch: Batch, findings: Findings) -> list[Vote]:
        self.rows, self._ranking = self.rows + len(batch.texts), None
        counts = np.bincount(findings.sentiments + 1, minlength=len(findings.classes) + 1)[1:]
        self.sentiments.update(dict(zip(findings.classes, counts.tolist(), strict=True)))

        table = findings.opinions
        owners = owners_of(table.bounds).tolist()
        texts = [batch.texts[owner] or "" for owner in owners]
        mentions = list(zip(_phrases(texts, table.targets), table.nominal.tolist(), strict=True))
        known = {mention: self._namer.name(*mention) for mention in set(mentions)}
        names = [known[mention] for mention in mentions]
        keys = [key for key, _ in names]
        polarities = table.polarities.tolist()
        sides = list(zip(keys, polarities, strict=True))

        # Dicts drop the repeats within a review and, unlike sets, keep the order from run to run.
        votes = list(dict.fromkeys(zip(owners, keys, polarities, strict=True)))
        self._votes.update([vote[1:] for vote in votes])
        self._spellings.add(names)
        wordings = zip(sides, map(tidy, _phrases(texts, table.expressions)), strict=True)
        self._expressions.add([wording for wording in wordings if wording[1]])
        self._offer_quotes(batch, findings, texts, sides)
        if self._reviews.add([key for _, key in dict.fromkeys(zip(owners, keys, strict=True))]):
            self._forget_rare()
        return votes

    def _offer_quotes(
        self, batch: Batch, findings: Findings, texts: list[str], sides: list[tuple[str, int]]
    ) -> None:
        table = findings.opinions
        owners = owners_of(table.bounds)
        spans = np.hstack([table.sentences, table.targets, table.expressions])
        for index, (side, merit) in enumerate(zip(sides, merits(findings, owners).tolist(), strict=True)):
            best = self._quotes.get(side)
            if best is None and side[1] in (NEGATIVE, POSITIVE):
                best = self._quotes[side] = BestQuotes()
            if best is not None and merit > best.floor:  # on a tie, the earlier row is already in
                row = batch.first_row + int(owners[index])
                best.offer(merit, cut_quote(row, texts[index], spans[index].tolist(), POLARITIES[side[1]]))

    def _merge(self, other: "Summary") -> None:
        self.rows, self._ranking = self.rows + other.rows, None
        self.sentiments.update(other.sentiments)
        self._votes.update(other._votes)
        self._spellings.merge(other._spellings)
        self._expressions.merge(other._expressions)
        for side, quotes in other._quotes.items():
            best = self._quotes.setdefault(side, BestQuotes())
            for merit, quote in quotes.entries:
                best.offer(merit, quote)
        if self._reviews.merge(other._reviews):
            self._forget_rare()

    def _forget_rare(self) -> None:
        kept = self._reviews.counts
        self._votes = Counter({side: count for side, count in self._votes.items() if side[0] in kept})
        self._quotes = {side: quotes for side, quotes in self._quotes.items() if side[0] in kept}


def _phrases(texts: list[str], spans: Any) -> list[str]:
    """The text of each span. A missing or overlong one gives the empty string."""
    starts, ends = spans.T
    ends = np.where(ends - starts > LONGEST_PHRASE, starts, ends)
    return [text[start:end] for text, start, end in zip(texts, starts.tolist(), ends.tolist(), strict=True)]
