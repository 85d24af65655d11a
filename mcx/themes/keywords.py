"""Find a frame's words and phrases in items, whatever their case, endings and punctuation."""

from collections import defaultdict

import numpy as np

from mcx._ext import ngrams
from mcx._ext.tables import StringTable
from mcx._types import Array
from mcx.text.normalizer import normalize
from mcx.text.respelling import respelled
from mcx.text.tokens import Tokens, tokenize
from mcx.themes.items import Items


class Keywords:
    """Phrases, each with its theme's number."""

    def __init__(self, phrases: list[str], themes: Array) -> None:
        self.phrases, self.themes = phrases, themes
        tokens = respelled(tokenize(phrases))
        self._stems, stem_of = _stems(tokens)
        stems, bounds = ngrams.keep_units(tokens.ids, tokens.text_bounds, stem_of)
        self._by_first_stem = defaultdict(list)
        for theme, start, end in zip(themes.tolist(), bounds, bounds[1:], strict=False):
            if end > start:
                self._by_first_stem[int(stems[start])].append((theme, stems[start:end]))

    def find(self, items: Items, n_themes: int) -> Array:
        """Items by themes: whether the item holds one of the theme's phrases."""
        hits = np.zeros((len(items), n_themes), bool)
        if not self.phrases or not len(items):
            return hits
        excerpts = items.tokens.excerpts(items.spans)
        names, stem_of = _stems(excerpts)
        stems, bounds = ngrams.keep_units(excerpts.ids, excerpts.text_bounds, stem_of)
        stems = self._stems.find(names)[stems]
        known = np.flatnonzero(stems >= 0)
        for first in set(np.unique(stems[known]).tolist()) & set(self._by_first_stem):
            places = known[stems[known] == first]
            owners = np.searchsorted(bounds, places, side="right") - 1
            for theme, phrase in self._by_first_stem[first]:
                matches = (stems.take(places[:, None] + np.arange(len(phrase)), mode="clip") == phrase).all(
                    axis=1
                )
                hits[owners[matches & (places + len(phrase) <= bounds[owners + 1])], theme] = True
        return hits


def _stems(tokens: Tokens) -> tuple[StringTable, Array]:
    return normalize(tokens, ("word", "number"), StringTable(), "english")
