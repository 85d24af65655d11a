"""Fit themes to a sample: place the user's frame, discover further themes in what is left, and name them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mcx._types import Array, ThemeInfo, bounds_of
from mcx.statements.model import StatementModel
from mcx.text.language import english_share
from mcx.text.tokens import DISTINCTIVE_LENGTH, tokenize
from mcx.themes import clustering
from mcx.themes.clustering import NEAR, nearest
from mcx.themes.description import described
from mcx.themes.frame import LONGEST_KEYWORD, Frame
from mcx.themes.geometry import cosines, groups, sums, unit
from mcx.themes.items import ANY, NEITHER, STRENGTH, TROUBLE, WISH, Items
from mcx.themes.keywords import Keywords
from mcx.themes.naming import SPECIFIC, Wording
from mcx.themes.space import Space
from mcx.themes.themeset import DOUBT, FOUND, FRAMED, LOOSE, NO_THEME, Prototypes, ThemeSet

FEWEST_TEXTS = 50  # to discover themes in, unless their number is given
# Each side is clustered alone, so praise swamps nothing.
MOST_ITEMS = {TROUBLE: 9000, WISH: 3000, STRENGTH: 4000, ANY: 9000}
# Few items teach their words little, so they lie further from their prototypes: numbers of items, and their floors.
FLOOR_BY_SIZE = (600, 3000), (0.37, NEAR)
FEWEST_MEMBERS, LEAST_SHARE = 4, 0.0015  # of the texts, for a discovered theme
BOILERPLATE_SHARE, BOILERPLATE_TOKENS = 0.05, 6
SURELY_BOILERPLATE = 0.5  # of the texts, even if they repeat much else
MOST_COPIES = 2  # of one text, in the fit
FEEDBACK_ROUNDS = 2
FEEDBACK_FLOOR = 0.25
FRAME_FLOOR = 0.4
# A discovered theme that is this near a theme of the frame is part of it. It errs high, since a user sees a theme
# that was kept apart and can merge it, but cannot see one that was swallowed.
FRAME_REACH = 0.42
FRAME_ALONE_REACH = 0.22
LEADING_NAMES = 3
# Their mean rating, for a cluster to be a theme. A wish is often named by a bare thing, which rates lower.
LEAST_RATING = {TROUBLE: 2.2, WISH: 1.8, STRENGTH: 2.2, ANY: -np.inf}
MOST_DOUBT = 0.4  # the mean, of a theme's items. Beyond it they are rather facts
NAME_PULL = 0.5
# The mean cosine at which prototypes are one theme, once they have moved towards their names.
SAME_NAMED = 0.59


class Wanted(NamedTuple):
    """The themes that a user asks for."""

    frame: Frame
    n_themes: int | None  # to discover besides. None lets the data decide


def fit_themes(
    sample: Sequence[str],
    wanted: Wanted,
    model: StatementModel,
    whole_texts: bool = False,
    n_jobs: int | None = 1,
) -> ThemeSet:
    """Find the themes of the sample's statements, or with `whole_texts` of the texts themselves."""
    (frame, count), texts = wanted, _with_few_copies(sample)
    if count != 0 and _mostly_foreign(texts):
        return frame_alone(
            texts, frame, model, "No themes were discovered: most of the texts are not English.", whole_texts
        )
    if count is None and len(texts) < FEWEST_TEXTS:
        copies = ", leaving out copies" * (len(texts) < len(sample))
        note = f"Discovering themes takes {FEWEST_TEXTS} texts or more, and there are {len(texts):,}{copies}."
        return frame_alone(texts, frame, model, note, whole_texts)
    tokens, judgements = tokenize(texts), None
    # Whoever fixes the number of themes wants the texts sorted by their topics alone.
    if count is None or not whole_texts:
        judgements = model.read(tokens, n_jobs).answered()
    items = Items.of_statements(judgements) if judgements and not whole_texts else Items.of_texts(tokens)
    boilerplate = _boilerplate(items)
    items = items[
        ~items.general
        & ~np.isin(items.fingerprints(), boilerplate)
        & ((items.sides != NEITHER) | bool(frame))
    ]
    space = Space.fit(items, judgements, model)
    encoded = space.encode(items)
    # A frame that leaves room for other themes must not move: it would drift to any large topic nearby.
    prototypes, keywords = _place_frame(frame, space, encoded.vectors[encoded.topical & (count == 0)])
    catalogue = tuple(ThemeInfo(name, (), (), None) for name in frame)
    themes = ThemeSet(space, catalogue, prototypes, keywords, boilerplate, boilerplate[:0], frame, False)
    themes = themes.shielded(sample)

    free = encoded.topical & (themes.scores(encoded, items) == -np.inf).all(axis=1)
    n_texts = len(np.unique(items.owners()[encoded.topical]))
    wording = Wording(items[free], encoded.take(np.flatnonzero(free)), space, model)
    themes = _with_discovered(themes, wording, count, max(FEWEST_MEMBERS, LEAST_SHARE * n_texts))
    themes = described(replace(themes, frame_alone=count == 0), texts, Wording(items, encoded, space, model))
    if count != 0 and len(themes.catalogue) == len(frame):
        return replace(themes, note="No theme was discovered: too few of the statements are alike.")
    return themes


def frame_alone(
    sample: Sequence[str], frame: Frame, model: StatementModel, note: str, whole_texts: bool = False
) -> ThemeSet:
    """The user's themes, if there are any. The `note` says why no others are discovered."""
    return (
        replace(fit_themes(sample, Wanted(frame, 0), model, whole_texts), note=note)
        if frame
        else ThemeSet.blank(note)
    )


def _mostly_foreign(texts: Sequence[str]) -> bool:
    return (share := english_share(texts)) is not None and share < 0.5


def _with_few_copies(texts: Sequence[str]) -> list[str]:
    """Copies of one review must not make a theme. Short texts are alike by chance, so they all stay."""
    seen: Counter[str] = Counter()
    kept = []
    for text in texts:
        seen[text] += len(text) >= DISTINCTIVE_LENGTH
        if seen[text] <= MOST_COPIES:
            kept.append(text)
    return kept


def _boilerplate(items: Items) -> Array:
    """The fingerprints of long items that many texts repeat word for word, though the texts are otherwise their own."""
    long = np.diff(items.spans)[:, 0] >= BOILERPLATE_TOKENS
    prints, counts = np.unique(items[long].fingerprints(), return_counts=True)
    repeated = counts >= max(2 * FEWEST_MEMBERS, BOILERPLATE_SHARE * items.tokens.n_texts)
    original = np.count_nonzero(counts == 1) > 0.5 * counts[~repeated].sum()
    return prints[repeated & (original | (counts >= SURELY_BOILERPLATE * items.tokens.n_texts))]


def _place_frame(frame: Frame, space: Space, vectors: Array) -> tuple[Prototypes, Keywords]:
    """Each name and entry is a prototype, which moves towards those of the `vectors` that it attracts most surely."""
    entries = [entry for name, listed in frame.items() for entry in (name, *listed)]
    themes = np.repeat(np.arange(len(frame)), [1 + len(listed) for listed in frame.values()])
    placed = start = space.encode(Items.of_texts(tokenize(entries))).vectors if frame else vectors[:0]
    for _ in range(FEEDBACK_ROUNDS if frame and len(vectors) else 0):
        alike = cosines(vectors, placed)
        labels, closeness = nearest(alike, FEEDBACK_FLOOR), alike.max(axis=1)
        members = groups(labels, len(start))
        pulls = sums(members, vectors, closeness**3)
        sizes = np.diff(members.indptr)[:, None]
        placed = unit(start + unit(pulls) * sizes / (sizes + 3)) * start.any(axis=1, keepdims=True)
    short = [row for row, entry in enumerate(entries) if len(entry.split()) <= LONGEST_KEYWORD]
    keywords = Keywords([entries[row] for row in short], themes[short])
    return Prototypes.of(placed, themes, ANY, FRAMED, FRAME_FLOOR), keywords


def _with_discovered(themes: ThemeSet, wording: Wording, count: int | None, fewest: float) -> ThemeSet:
    """Add the themes of the items, as yet unnamed. With a count of 0, clusters only keep items out of the frame."""
    items, framed, parts, n_themes = wording.items, themes.prototypes, [], len(themes.catalogue)
    sizes = np.array([np.count_nonzero(items.sides == side) for side in MOST_ITEMS])
    shares = np.diff(np.rint(bounds_of(sizes) * (count or 0) / max(1, sizes.sum()))).astype(int)
    for (side, most), size, share in zip(MOST_ITEMS.items(), sizes, shares, strict=True):
        if not size:
            continue
        # People wish for what they lack, so wishes help to show where the troubles lie.
        rows = np.flatnonzero((items.sides == side) | ((items.sides == WISH) & (side == TROUBLE)))
        sample = wording.encoded.vectors[
            rows[np.linspace(0, len(rows), min(len(rows), most), endpoint=False).astype(int)]
        ]
        if count:
            vectors = clustering.counted_prototypes(sample, share)
            labels = n_themes + np.arange(len(vectors))
        else:
            vectors = clustering.natural_prototypes(sample)
            labels = np.append(framed.themes, NO_THEME)[
                nearest(cosines(vectors, framed.vectors), FRAME_REACH if count is None else FRAME_ALONE_REACH)
            ]
            if count is None:
                vectors, own = _nameable(vectors, labels == NO_THEME, side, wording, fewest)
                labels[own >= 0] = n_themes + own[own >= 0]
        floor = LOOSE if count else float(np.interp(size, *FLOOR_BY_SIZE))
        parts.append(Prototypes.of(vectors, labels, side, FOUND, floor))
        n_themes = max(n_themes, labels.max(initial=-1) + 1)
    unnamed = (ThemeInfo("", (), (), None),) * (n_themes - len(themes.catalogue))
    return replace(themes, catalogue=themes.catalogue + unnamed, prototypes=Prototypes.joined(framed, *parts))


def _nameable(vectors: Array, free: Array, side: int, wording: Wording, fewest: float) -> tuple[Array, Array]:
    """Let names settle which of the `free` prototypes are themes.

    A group of circumstances or of narration has no phrase that would do as a name, and groups whose best names mean
    the same are one trouble. Each prototype moves towards its names, so that it takes the items that they describe.
    Returns the prototypes, and each one's theme: numbered from 0, or -1.
    """
    items = wording.items
    members = nearest(cosines(wording.encoded.vectors, vectors) - DOUBT * items.doubts[:, None], NEAR)
    members[items.sides != side] = -1
    ranked = wording.phrases(members, vectors, np.full(len(vectors), side), SPECIFIC)
    names, named = np.zeros_like(vectors), np.zeros(len(vectors), bool)
    for row, phrases in enumerate(ranked):
        if best := phrases[:LEADING_NAMES]:
            names[row] = np.mean([each.vector for each in best], axis=0)
            named[row] = np.mean([each.rating for each in best]) >= LEAST_RATING[side]
    named &= np.bincount(members + 1, items.doubts - MOST_DOUBT, len(vectors) + 1)[1:] <= 0
    vectors = unit(vectors + NAME_PULL * unit(names))
    labels = np.full(len(vectors) + 1, -1)  # the last serves the items that are near none
    chosen = np.flatnonzero(free & named)
    labels[chosen] = clustering.linked(vectors[chosen], SAME_NAMED, "average")
    pairs = np.unique(np.stack([labels[members] + 1, items.owners()], axis=1), axis=0)
    large = np.bincount(pairs[:, 0], minlength=len(labels))[1:] >= fewest
    return vectors, np.append(np.where(large, np.cumsum(large) - 1, -1), -1)[labels[:-1]]
