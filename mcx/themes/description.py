"""Describe fitted themes: their names, key terms, examples and broader themes."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from mcx._types import Array, ThemeInfo
from mcx.themes.clustering import linked, nearest
from mcx.themes.geometry import groups, sums, unit
from mcx.themes.items import ANY, Items
from mcx.themes.naming import BROAD, SPECIFIC, Wording, distinct_names, key_terms
from mcx.themes.themeset import NO_THEME, ThemeSet

RELATED = 0.45  # the mean cosine at which themes go under one broader theme
EXAMPLES, EXAMPLE_TOKENS, LONGEST_EXAMPLE = 3, 11, 300


def described(themes: ThemeSet, texts: Sequence[str], wording: Wording) -> ThemeSet:
    """Give the discovered themes names and families, and all of them key terms and examples."""
    count, n_framed, items, encoded = len(themes.catalogue), len(themes.frame), wording.items, wording.encoded
    if not count or not len(items):
        return themes
    scores = themes.scores(encoded, items)
    labels = nearest(scores, -1)
    terms = key_terms(items, encoded, labels, count)
    names, broader = [info.name for info in themes.catalogue], np.full(count, None)
    sides = np.full(count + 1, ANY)  # the last is NO_THEME's
    sides[themes.prototypes.themes] = themes.prototypes.sides
    # Troubles come first and then the largest, in the catalogue and in choosing their names.
    sizes = np.bincount(labels + 1, minlength=count + 1)[1:]
    found = n_framed + np.lexsort((-sizes[n_framed:], sides[n_framed:-1]))
    if len(found):
        totals = sums(groups(labels, count), encoded.vectors)
        ranked, taken = (
            wording.phrases(labels, unit(totals), sides, SPECIFIC),
            {name.lower() for name in themes.frame},
        )
        chosen = distinct_names([ranked[at] for at in found], [terms[at] for at in found], taken)
        for theme, name in zip(found, chosen, strict=True):
            names[theme] = name
        broader = _broader_names(found, totals, labels, wording, taken)
    examples = _examples(texts, items, labels, scores.max(axis=1), count)
    catalogue = list(map(ThemeInfo, names, map(tuple, terms), examples, broader))
    order = np.append(np.arange(n_framed), found)
    places = np.append(np.argsort(order), NO_THEME)
    prototypes = themes.prototypes._replace(themes=places[themes.prototypes.themes])
    return replace(themes, catalogue=tuple(catalogue[at] for at in order), prototypes=prototypes)


def _broader_names(found: Array, totals: Array, labels: Array, wording: Wording, taken: set[str]) -> Array:
    """Gather the `found` themes into families, and return each theme's family's name.

    `totals` are the sums of each theme's items.
    """
    family = np.full(len(totals) + 1, -1)  # the last serves the items that have no theme
    family[found] = linked(unit(totals[found]), RELATED, "average")
    several = np.bincount(family[found]) > 1
    family[found] = np.where(several, np.cumsum(several) - 1, -1)[family[found]]
    count = int(several.sum())
    centres = unit(sums(groups(family[:-1], count), totals))
    ranked = wording.phrases(family[labels], centres, np.full(count, ANY), BROAD)
    terms = key_terms(wording.items, wording.encoded, family[labels], count)
    return np.array([*distinct_names(ranked, terms, taken), None], object)[family[:-1]]


def _examples(
    texts: Sequence[str], items: Items, labels: Array, closeness: Array, count: int
) -> list[tuple[str, ...]]:
    """Each theme's most typical items that are about a line long."""
    merits = closeness - 0.15 * np.abs(np.log(np.diff(items.spans)[:, 0].clip(1) / EXAMPLE_TOKENS))
    order, owners, tokens = np.lexsort((-merits, labels)), items.owners(), items.tokens
    found = []
    for first, end in pairwise(np.searchsorted(labels[order], np.arange(count + 1))):
        rows = order[first:end][: 3 * EXAMPLES]
        starts, ends = tokens.starts[items.spans[rows, 0]], tokens.ends[items.spans[rows, 1] - 1]
        places = zip(owners[rows], starts, ends, strict=True)
        distinct = dict.fromkeys(texts[owner][start:stop][:LONGEST_EXAMPLE] for owner, start, stop in places)
        found.append(tuple(distinct)[:EXAMPLES])
    return found
