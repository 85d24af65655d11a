"""Fitted themes: what they are called, and which items they take."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np

from mcx._archive import State, require, stored_array, stored_strings
from mcx._forks import cached_property
from mcx._types import Array, ThemeInfo, ThemeTable, bounds_of
from mcx.statements.judgements import fingerprints
from mcx.statements.splitting import spans_of
from mcx.text.tokens import DISTINCTIVE_LENGTH, tokenize
from mcx.themes.clustering import NEAR, nearest
from mcx.themes.frame import Frame
from mcx.themes.geometry import Columns, cosines, unit
from mcx.themes.items import ANY, NEITHER, Items
from mcx.themes.keywords import Keywords
from mcx.themes.space import Encoded, Space

NO_THEME = -1
# What a prototype stands for, from the first that is asked to the last.
PINNED, FRAMED, FOUND = range(3)
LOOSE = 0.15  # the least cosine with a frame's theme, for an item that fits nothing else and nothing was discovered
# What a second discovered theme needs: a cosine, and this share of the first's.
SECOND, SECOND_SHARE = 0.5, 0.85
UNLIKE = 0.3  # and the most cosine between the two
DOUBT = 0.4  # how much nearer a discovered theme a statement must be, if it is surely no specific point
PIN_FLOOR, PIN_MARGIN, SAME_ITEM = 0.75, 0.12, 0.98
FLOOD_RATIO = 10
KEYWORD_BONUS = 0.12  # in ordering an item's themes


class Prototypes(NamedTuple):
    vectors: Array  # float32, of length 1
    themes: Array  # int64. One of NO_THEME keeps the items near it out of the other themes
    sides: Array  # int64: the items that it may take
    roles: Array  # int64: PINNED, FRAMED or FOUND
    floors: Array  # float32: the least cosine of an item that it takes

    @classmethod
    def of(cls, vectors: Array, themes: Any, side: int, role: int, floor: float) -> Self:
        sides, roles = np.full(len(vectors), side), np.full(len(vectors), role)
        return cls(
            vectors, np.asarray(themes, np.int64), sides, roles, np.full(len(vectors), floor, np.float32)
        )

    @classmethod
    def joined(cls, *parts: "Prototypes") -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


@dataclass(frozen=True, eq=False)
class ThemeSet:
    space: Space
    catalogue: tuple[ThemeInfo, ...]
    prototypes: Prototypes
    keywords: Keywords
    boilerplate: Array  # uint64: the fingerprints of items that get no theme
    floods: Array  # uint64: likewise of whole texts, which were posted over and over
    frame: Frame  # as the user gave it
    frame_alone: bool
    note: str | None = None  # why nothing was discovered, if that was wanted

    @classmethod
    @cache
    def blank(cls, note: str | None) -> Self:
        space, none = Space.untaught(), np.zeros(0, np.int64)
        prints = np.zeros(0, np.uint64)
        prototypes = Prototypes.of(np.zeros((0, len(space.centre)), np.float32), none, ANY, FOUND, 0)
        return cls(space, (), prototypes, Keywords([], none), prints, prints, {}, False, note)

    def assign(self, items: Items) -> ThemeTable:
        """Give each item its themes, the best first."""
        if not self.catalogue:
            return ThemeTable.empty(len(items))
        open_to_all = (self.prototypes.sides == ANY).any()
        pinned = (self.prototypes.roles == PINNED).any()
        rows = np.flatnonzero((~items.general | pinned) & ((items.sides != NEITHER) | open_to_all))
        if len(self.floods):
            texts = fingerprints(items.tokens, spans_of(items.tokens.text_bounds))
            rows = rows[~np.isin(texts, self.floods)[items.owners()[rows]]]
        if not len(rows):
            return ThemeTable.empty(len(items))
        chosen = items[rows]
        scores = self.scores(self.space.encode(chosen), chosen)
        owners, themes = np.divmod(np.flatnonzero(scores > -np.inf), scores.shape[1])
        order = np.lexsort((-scores[owners, themes], owners))
        return ThemeTable(
            bounds_of(np.bincount(rows[owners], minlength=len(items))), themes[order].astype(np.int32)
        )

    def scores(self, encoded: Encoded, items: Items) -> Array:
        """Items by themes: how well each fits each of its themes, and -inf for the others."""
        _, themes, sides, roles, floors = self.prototypes
        alike = cosines(encoded.vectors, self._columns)
        closed = (sides != np.arange(ANY + 1)[:, None]) & (sides != ANY)  # to each side
        alike = alike + np.where(closed, -np.inf, np.float32(0))[items.sides]
        alike[:, _picked(roles == FOUND)] -= np.where(encoded.topical, DOUBT * items.doubts, np.inf)[:, None]
        scores = np.full((len(items), len(self.catalogue) + 1), -np.inf, np.float32)  # the last is NO_THEME's

        def take_nearest(rows: Array, role: int, floor: float | None = None) -> Array:
            """Give each of `rows` the theme of its nearest prototype in that role. Returns those that have none."""
            if not len(columns := np.flatnonzero(roles == role)):
                return rows
            best = nearest(
                alike[rows][:, _picked(roles == role)], floors[columns] if floor is None else floor
            )
            taken, chosen = rows[best >= 0], columns[best[best >= 0]]
            scores[taken, themes[chosen]] = alike[taken, chosen]
            return rows[best < 0]

        if (pins := roles == PINNED).any():  # a pin takes no item that is nearer to the theme that it had
            rivals = alike[:, ~pins].max(axis=1, keepdims=True, initial=-1) + PIN_MARGIN
            alike[:, pins] = np.where(alike[:, pins] >= rivals.clip(max=SAME_ITEM), alike[:, pins], -np.inf)
        free = take_nearest(np.arange(len(items)), PINNED)
        free = free[~items.general[free]]
        if len(self.boilerplate):
            free = free[~np.isin(items.fingerprints(), self.boilerplate)[free]]
        if (roles == FRAMED).any() or self.keywords.phrases:
            scores[free, :-1] = self._framed(alike[free], items[free])
            free = free[(scores[free] == -np.inf).all(axis=1)]
        left = take_nearest(free, FOUND)
        self._add_seconds(scores, alike, free[(scores[free] > -np.inf).any(axis=1)])
        if self.frame_alone:
            take_nearest(left[encoded.topical[left]], FRAMED, LOOSE)
        return scores[:, :-1]

    def _framed(self, alike: Array, items: Items) -> Array:
        """An item has each theme of the frame whose words it holds, or to which it is plainly near."""
        _, themes, _, roles, floors = self.prototypes
        best = np.zeros((len(items), len(self.catalogue)), np.float32)
        hits = self.keywords.find(items, len(self.catalogue))
        near = hits.copy()
        for column in np.flatnonzero((roles == FRAMED) & (themes != NO_THEME)):
            np.maximum(best[:, themes[column]], alike[:, column], out=best[:, themes[column]])
            near[:, themes[column]] |= alike[:, column] >= floors[column]
        near &= hits | (best >= SECOND_SHARE * best.max(axis=1, keepdims=True))
        return np.where(near, best + KEYWORD_BONUS * hits, -np.inf)

    def _add_seconds(self, scores: Array, alike: Array, rows: Array) -> None:
        """An item may also have a second discovered theme, if that is not much like its first."""
        _, themes, _, roles, _ = self.prototypes
        columns = np.flatnonzero(roles == FOUND)
        rows = rows[(alike >= SECOND).sum(axis=1, dtype=np.int32)[rows] > 1]
        if not len(rows):
            return
        alike = alike[np.ix_(rows, columns)]
        floors = np.maximum(SECOND, SECOND_SHARE * alike.max(axis=1, keepdims=True))
        second = nearest(np.where(self._unlike[alike.argmax(axis=1)], alike, -np.inf), floors)
        found = np.flatnonzero(second >= 0)
        np.maximum.at(scores, (rows[found], themes[columns[second[found]]]), alike[found, second[found]])

    @cached_property
    def _columns(self) -> Columns:
        return Columns(self.prototypes.vectors)

    @cached_property
    def _unlike(self) -> Array:
        """Which pairs of the discovered prototypes are far enough apart for one item to have both."""
        found = self.prototypes.vectors[self.prototypes.roles == FOUND]
        return cosines(found, found) < UNLIKE

    def shielded(self, texts: Sequence[str]) -> Self:
        """Give no theme to a long text that stands far more often than others do. Its copies would swell one."""
        counts = Counter(text for text in texts if len(text) >= DISTINCTIVE_LENGTH)
        most = FLOOD_RATIO * np.median([*counts.values(), 1])
        floods = Items.of_texts(tokenize([text for text, count in counts.items() if count > most]))
        return replace(self, floods=np.union1d(self.floods, floods.fingerprints()))

    def regrouped(self, new_names: Mapping[str, str | None]) -> Self:
        """Rename themes, or drop those given None. Themes that end with one name become one."""
        by_name: dict[str, ThemeInfo] = {}
        for info in self.catalogue:
            if (name := new_names.get(info.name, info.name)) is not None:
                first = by_name.get(name, info)
                terms = tuple(dict.fromkeys(first.terms + info.terms))
                examples = tuple(dict.fromkeys(first.examples + info.examples))
                by_name[name] = ThemeInfo(
                    name, terms, examples, first.broader and new_names.get(first.broader, first.broader)
                )
        numbers: dict[str | None, int] = {name: number for number, name in enumerate(by_name)}
        # The last entry is read by NO_THEME.
        new = np.array(
            [
                *(numbers.get(new_names.get(each.name, each.name), NO_THEME) for each in self.catalogue),
                NO_THEME,
            ]
        )
        kept = np.flatnonzero(new[self.keywords.themes] != NO_THEME)
        return replace(
            self,
            catalogue=tuple(by_name.values()),
            prototypes=self.prototypes._replace(themes=new[self.prototypes.themes]),
            keywords=Keywords([self.keywords.phrases[row] for row in kept], new[self.keywords.themes[kept]]),
        )

    def corrected(self, items: Items, names: Sequence[str]) -> Self:
        """Learn that each item has the theme of that name, which may be new, or no theme if the name is empty.

        An item is pinned to its theme, with whatever is very like it. The items of one theme also make a
        prototype together, which competes for new items as the discovered ones do.
        """
        catalogue = {info.name: info for info in self.catalogue}
        catalogue |= {name: ThemeInfo(name, (), (), None) for name in names if name and name not in catalogue}
        numbers = {name: number for number, name in enumerate(catalogue)}
        themes, vectors = (
            np.array([numbers.get(name, NO_THEME) for name in names]),
            self.space.encode(items).vectors,
        )
        # Of two equal pins the first wins, so the latest goes first.
        parts = [Prototypes.of(vectors[::-1], themes[::-1], ANY, PINNED, PIN_FLOOR), self.prototypes]
        for theme in np.unique(themes[themes != NO_THEME]):
            centre = unit(vectors[themes == theme].sum(axis=0, keepdims=True))
            parts += [
                Prototypes.of(centre, [theme], side, FOUND, NEAR)
                for side in np.unique(items.sides[themes == theme])
            ]
        parts = [part for part in parts if (part.sides != NEITHER).all()]
        return replace(
            self, catalogue=tuple(catalogue.values()), prototypes=Prototypes.joined(*parts), note=None
        )

    def __reduce__(self) -> tuple[object, ...]:
        return type(self).from_state, (self.to_state(),)

    def to_state(self) -> State:
        return {
            "space": self.space.to_state(),
            "catalogue": [
                info._asdict() | {"terms": list(info.terms), "examples": list(info.examples)}
                for info in self.catalogue
            ],
            **self.prototypes._asdict(),
            "keywords": self.keywords.phrases,
            "keyword_themes": self.keywords.themes,
            "boilerplate": self.boilerplate,
            "floods": self.floods,
            "frame": self.frame,
            "frame_alone": self.frame_alone,
            "note": self.note,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        space, catalogue = Space.from_state(state["space"]), tuple(map(_stored_info, state["catalogue"]))
        require(len({info.name for info in catalogue}) == len(catalogue), "a theme is listed twice")
        require(isinstance(state["note"], str | None), "the note is not text")
        vectors = stored_array(state, "vectors", np.float32, (None, len(space.centre)))
        limits = {"themes": (NO_THEME, len(catalogue)), "sides": (0, ANY + 1), "roles": (0, FOUND + 1)}
        themes, sides, roles = (
            stored_array(state, name, np.int64, (len(vectors),), within) for name, within in limits.items()
        )
        prototypes = Prototypes(
            vectors, themes, sides, roles, stored_array(state, "floors", np.float32, (len(vectors),))
        )
        phrases = stored_strings(state, "keywords")
        keywords = Keywords(
            phrases, stored_array(state, "keyword_themes", np.int64, (len(phrases),), (0, len(catalogue)))
        )
        frame = {name: stored_strings(state["frame"], name) for name in state["frame"]}
        boilerplate, floods = (
            stored_array(state, name, np.uint64, (None,)) for name in ("boilerplate", "floods")
        )
        return cls(
            space,
            catalogue,
            prototypes,
            keywords,
            boilerplate,
            floods,
            frame,
            bool(state["frame_alone"]),
            state["note"],
        )


def _picked(mask: Array) -> Array | slice:
    """An index for the mask. Mostly it picks everything, and a slice then spares a slow copy."""
    return slice(None) if mask.all() else mask


def _stored_info(state: State) -> ThemeInfo:
    require(
        isinstance(state["name"], str) and isinstance(state["broader"], str | None), "a theme has no name"
    )
    terms, examples = (tuple(stored_strings(state, name)) for name in ("terms", "examples"))
    return ThemeInfo(state["name"], terms, examples, state["broader"])
