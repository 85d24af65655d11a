"""The corpora behind the sentiment tables, each read when first needed."""

from itertools import permutations
from pathlib import Path

import numpy as np

from mcx._types import Array
from mcx.datasets.reviews import LabelledTexts, read_amazon_stars, read_blitzer, read_dynasent, read_webis

BLITZER = ("books", "dvd", "electronics", "kitchen")
STARS = tuple(f"stars {name}" for name in ("electronics", "fashion", "grocery", "home", "pet", "toy"))
WEBIS = tuple(f"German {name}" for name in ("books", "dvd", "music"))

BLITZER_PAIRS = list(permutations(BLITZER, 2))
STARS_PAIRS = [("books", name) for name in STARS]
WEBIS_PAIRS = list(permutations(WEBIS, 2))


class Corpora:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._read: dict[str, LabelledTexts] = {}

    def __getitem__(self, name: str) -> LabelledTexts:
        if name not in self._read:
            family, _, domain = name.rpartition(" ")
            if family == "stars":
                self._read[name] = read_amazon_stars(self.folder / "amazon_stars" / f"{domain}.txt")
            elif family == "German":
                self._read[name] = read_webis(self.folder / "webis_de" / f"{domain}.jsonl")
            elif family == "DynaSent":
                file = f"dynasent-v1.1-round01-yelp-{domain}.jsonl"
                self._read[name] = read_dynasent(self.folder / "dynasent" / file)
            else:
                self._read[name] = read_blitzer(self.folder / "blitzer" / domain)
        return self._read[name]


def language_of(name: str) -> str:
    return "de" if name in WEBIS else "en"


def true_shares(corpus: LabelledTexts) -> Array:
    return np.unique(corpus.labels, return_counts=True)[1] / len(corpus.labels)


def subset(corpus: LabelledTexts, rows: Array) -> LabelledTexts:
    return LabelledTexts([corpus.texts[row] for row in rows], [corpus.labels[row] for row in rows])


def resampled(corpus: LabelledTexts, positive_share: float, most: int = 2000) -> LabelledTexts:
    """Draw as many texts as the given balance allows, up to `most`."""
    order = np.random.default_rng(0).permutation(len(corpus.labels))
    is_positive = np.array(corpus.labels)[order] == "positive"
    positive, negative = order[is_positive], order[~is_positive]
    size = min(most, len(positive) / positive_share, len(negative) / (1 - positive_share))
    kept = [positive[: round(size * positive_share)], negative[: round(size * (1 - positive_share))]]
    return subset(corpus, np.concatenate(kept))
