"""The themes of an analysis, with the reviews behind each."""

import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from mcx._errors import DataWarning
from mcx._types import KINDS, Array, ThemeInfo
from mcx.analysis.highlight import html_table
from mcx.analysis.theme_counts import ThemeCounts

if TYPE_CHECKING:
    import pandas as pd

SHOWN_THEMES = 30
BROADER_TERMS = 6


class Theme:
    """One thing that statements are about.

    Attributes
    ----------
    name : str
    terms : tuple of str
        Its key words.
    examples : tuple of str
        Typical statements, from the texts in which it was found.
    broader : str or None
        The name of the broader theme that it is gathered under.
    narrower : list of Theme
        For a broader theme, those that it gathers; otherwise empty.
    """

    name: str
    terms: tuple[str, ...]
    examples: tuple[str, ...]
    broader: str | None
    narrower: list["Theme"]

    def __init__(
        self, info: ThemeInfo, rows: dict[str, Array], n_reviews: int, narrower: Sequence["Theme"] = ()
    ) -> None:
        self.name, self.terms, self.examples, self.broader = info
        self.narrower, self._n_reviews = list(narrower), n_reviews
        self._rows: dict[str | None, Array] = {kind: np.unique(each) for kind, each in rows.items()}
        self._rows[None] = np.unique(np.concatenate(list(rows.values())))

    def count(self, kind: str | None = None) -> int:
        """Count the reviews that have this theme. A review counts once, however often it says so.

        Parameters
        ----------
        kind : {"complaint", "request", "praise", "other"}, optional
            Count only statements of this kind.

        Returns
        -------
        int
        """
        return len(self._rows[_checked(kind)])

    def share(self, kind: str | None = None) -> float:
        """Divide `count` by the number of reviews that say anything.

        Parameters
        ----------
        kind : str, optional
            As for `count`.

        Returns
        -------
        float
        """
        return self.count(kind) / max(1, self._n_reviews)

    def rows(self, kind: str | None = None) -> list[int]:
        """List every review that has this theme.

        Parameters
        ----------
        kind : str, optional
            As for `count`.

        Returns
        -------
        list of int
            Their positions in the input, from 0, sorted.
        """
        return self._rows[_checked(kind)].tolist()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Theme):
            return NotImplemented
        return self.name == other.name and all(self.rows(kind) == other.rows(kind) for kind in KINDS)

    def __repr__(self) -> str:
        counts = ", ".join(f"{self.count(kind):,} {kind}" for kind in KINDS if self.count(kind))
        return f"<Theme {self.name!r}: {counts or 'no reviews'}>"


class Themes(Sequence[Theme]):
    """Every theme, the one with most reviews first. ``themes[name]`` finds one, or a broader one, by its name.

    ``one + other`` joins the themes of two runs of one `Analyzer`. The second's rows follow the first's.

    Attributes
    ----------
    note : str or None
        Why no themes were discovered, if none were.
    """

    note: str | None

    def __init__(self, counts: ThemeCounts, n_rows: int, n_reviews: int) -> None:
        self._counts, self._n_rows, self._n_reviews, self.note = ThemeCounts(), n_rows, n_reviews, counts.note
        self._counts.merge(counts)  # a copy, since a stream's counts go on growing
        self._themes = _ranked([self._gathered(info, [info.name]) for info in counts.infos.values()], None)
        families = defaultdict(list)
        for theme in self._themes:
            families[theme.broader].append(theme)
        self._alone = families.pop(None, [])
        self._broader = [self._family(str(name), members) for name, members in families.items()]

    def ranked(self, kind: str | None = None, *, broader: bool = False) -> list[Theme]:
        """Rank the themes that have statements of one kind.

        Parameters
        ----------
        kind : {"complaint", "request", "praise", "other"}, optional
            By default, all kinds count.
        broader : bool, default False
            Rank the broader themes, with the themes that are under none.

        Returns
        -------
        list of Theme
            The one with most reviews first. General verdicts are no theme.
        """
        themes = [*self._broader, *self._alone] if broader else self._themes
        return [theme for theme in _ranked(themes, _checked(kind)) if theme.count(kind)]

    def unthemed(self, kind: str | None = None) -> float:
        """Find the share of statements that fit no theme. General verdicts are left out.

        Parameters
        ----------
        kind : {"complaint", "request", "praise", "other"}, optional
            By default, complaints, requests and praise together.

        Returns
        -------
        float
        """
        kinds = [each for each in KINDS if each != "other"] if _checked(kind) is None else [str(kind)]
        return sum(self._counts.unthemed[each] for each in kinds) / max(
            1, sum(self._counts.statements[each] for each in kinds)
        )

    def to_dataframe(self) -> "pd.DataFrame":
        """Convert the themes to a pandas table.

        Returns
        -------
        DataFrame
            A row for each theme: its ``name``, ``broader``, all its ``reviews``, the reviews of each kind,
            and its ``terms`` and ``examples``.
        """
        import pandas as pd

        rows = [
            (each.name, each.broader, *map(each.count, (None, *KINDS)), list(each.terms), list(each.examples))
            for each in self
        ]
        return pd.DataFrame(rows, columns=["name", "broader", "reviews", *KINDS, "terms", "examples"])

    def __len__(self) -> int:
        return len(self._themes)

    def __iter__(self) -> Iterator[Theme]:
        return iter(self._themes)

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            return self._themes[key]
        if key not in self:
            raise KeyError(f"there is no theme named {key!r}")
        return next(theme for theme in (*self._themes, *self._broader) if theme.name == key)

    def __contains__(self, value: object) -> bool:
        return any(value in (theme.name, theme) for theme in (*self._themes, *self._broader))

    def __eq__(self, other: object) -> bool:
        return self._themes == other._themes if isinstance(other, Themes) else NotImplemented

    def __add__(self, other: "Themes") -> "Themes":
        if not isinstance(other, Themes):
            return NotImplemented
        counts = ThemeCounts()
        counts.merge(self._counts)
        counts.merge(other._counts, self._n_rows)
        return Themes(counts, self._n_rows + other._n_rows, self._n_reviews + other._n_reviews)

    def __repr__(self) -> str:
        top = ", ".join(repr(theme.name) for theme in self.ranked("complaint")[:3])
        return f"<{len(self)} themes{'; top complaints: ' * bool(top)}{top}>"

    def _repr_html_(self) -> str:
        rows = [
            (
                each.name,
                each.broader or "",
                *map(each.count, KINDS[:3]),
                ", ".join(each.terms),
                "".join(each.examples[:1]),
            )
            for each in self[:SHOWN_THEMES]
        ]
        return html_table(
            ("theme", "under", "complaints", "requests", "praise", "terms", "example"), rows, len(self)
        )

    def _gathered(self, info: ThemeInfo, names: list[str], narrower: Sequence[Theme] = ()) -> Theme:
        rows = {
            kind: np.concatenate(
                [np.asarray(self._counts.rows.get((name, kind), ()), np.uint32) for name in names]
            )
            for kind in KINDS
        }
        return Theme(info, rows, self._n_reviews, narrower)

    def _family(self, name: str, members: list[Theme]) -> Theme:
        terms = tuple(dict.fromkeys(term for each in members for term in each.terms[:2]))[:BROADER_TERMS]
        examples = tuple(example for each in members[:3] for example in each.examples[:1])
        return self._gathered(
            ThemeInfo(name, terms, examples, None), [each.name for each in members], members
        )


def warn_if_undiscovered(themes: Themes) -> Themes:
    if themes.note:
        warnings.warn(themes.note, DataWarning, stacklevel=3)
    return themes


def _ranked(themes: list[Theme], kind: str | None) -> list[Theme]:
    return sorted(themes, key=lambda theme: (-theme.count(kind), theme.name))


def _checked(kind: str | None) -> str | None:
    if kind is not None and kind not in KINDS:
        raise ValueError(f"kind must be one of {KINDS}, or None for all; got {kind!r}")
    return kind
