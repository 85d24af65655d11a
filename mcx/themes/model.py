"""Themes of any short texts, as an estimator."""

import warnings
from collections.abc import Iterable
from numbers import Integral
from typing import Any, Self

import numpy as np

from mcx._archive import State
from mcx._errors import DataWarning
from mcx._estimator import Estimator
from mcx._parallel import balanced_ranges, map_blocks, thread_count
from mcx._types import ThemeInfo, bounds_of
from mcx.statements.model import StatementModel
from mcx.text.tokens import check_texts, tokenize
from mcx.themes.discovery import Wanted, fit_themes
from mcx.themes.frame import MAX_THEMES, as_frame
from mcx.themes.items import Items
from mcx.themes.themeset import ThemeSet

SAMPLE_TEXTS, SAMPLE_CHARACTERS = 5_000, 1_000_000
BLOCK_CHARACTERS = 750_000


class ThemeModel(Estimator):
    """Group short English texts into named themes, such as survey answers, support messages or statements.

    Each text is taken whole. For reviews that make several points, use `mcx.analyze` or `mcx.Analyzer`.

    Parameters
    ----------
    n_themes : int, optional
        How many themes to discover, beside the frame's. None lets the data decide, and 0 is the frame alone.
    frame : dict, list of str, DataFrame or path, optional
        Your own themes: ``{name: [words or example sentences]}``, the names alone, or a JSON file or a
        two-column table of them. They are matched by meaning, and by their words.
    n_jobs : int
        Threads; -1 is all cores. No result depends on it.

    Attributes
    ----------
    themes_ : list of ThemeInfo
        The frame's themes and then the discovered ones, each with its key terms and typical examples.

    Examples
    --------
    >>> answers = ["My wages are too low", "The boss never listens", "Bananas are yellow"]
    >>> ThemeModel(frame={"Pay": [], "Management": ["boss"]}, n_themes=0).fit(answers).predict(answers)
    ['Pay', 'Management', None]
    """

    _fitted_parts = ("_themes",)
    _themes: ThemeSet

    def __init__(self, n_themes: int | None = None, frame: Any = None, n_jobs: int | None = -1) -> None:
        self.n_themes = n_themes
        self.frame = frame
        self.n_jobs = n_jobs

    def fit(self, X: Iterable[str], y: Any = None) -> Self:
        """Learn the texts' jargon, place the frame and discover themes.

        Parameters
        ----------
        X : texts
            A random sample of up to 5,000 of them is used.
        y : ignored

        Returns
        -------
        ThemeModel
            This model.

        Warns
        -----
        DataWarning
            If themes were wanted and none were discovered: the texts are too few, unlike or not English.
        """
        wanted, texts = self._wanted(), [text for text in check_texts(X, "X") if text.strip()]
        rows = np.random.default_rng(0).permutation(len(texts))[:SAMPLE_TEXTS]
        rows = rows[bounds_of([len(texts[row]) for row in rows])[:-1] < SAMPLE_CHARACTERS]
        sample = [texts[row] for row in np.sort(rows)]
        self._themes = fit_themes(
            sample, wanted, StatementModel.pretrained(), whole_texts=True, n_jobs=self.n_jobs
        )
        if self._themes.note:
            warnings.warn(self._themes.note, DataWarning, stacklevel=2)
        return self

    def predict(self, X: Iterable[str]) -> list[str | None]:
        """Find each text's best theme.

        Parameters
        ----------
        X : texts

        Returns
        -------
        list of str or None
            The theme's name, or None for a text that fits none. It does not depend on the other texts.
        """
        return [names[0] if names else None for names in self.predict_all(X)]

    def predict_all(self, X: Iterable[str]) -> list[list[str]]:
        """Find all the themes of each text.

        Parameters
        ----------
        X : texts

        Returns
        -------
        list of list of str
            Their names, the best first.
        """
        self._require_fitted()
        texts, names = check_texts(X, "X"), [info.name for info in self.themes_]

        def assign(block: tuple[int, int]) -> list[list[str]]:
            return self._themes.assign(Items.of_texts(tokenize(texts[slice(*block)]))).lists(names)

        # A short text costs as much as a hundred characters, for its row of cosines.
        blocks = balanced_ranges(bounds_of([len(text) + 100 for text in texts]), BLOCK_CHARACTERS)
        return [found for block in map_blocks(assign, blocks, self.n_jobs) for found in block]

    def fit_predict(self, X: Iterable[str], y: Any = None) -> list[str | None]:
        """Fit the model, and find each text's best theme.

        Parameters
        ----------
        X : texts
        y : ignored

        Returns
        -------
        list of str or None
            As for `predict`.
        """
        texts = check_texts(X, "X")
        return self.fit(texts).predict(texts)

    @property
    def themes_(self) -> list[ThemeInfo]:
        self._require_fitted()
        return list(self._themes.catalogue)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_themes")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags

    def _wanted(self) -> Wanted:
        thread_count(self.n_jobs)
        count, frame = self.n_themes, as_frame(self.frame)
        if count is not None and not (isinstance(count, Integral) and 0 <= count <= MAX_THEMES):
            raise ValueError(
                f"n_themes must be None or a whole number from 0 to {MAX_THEMES:,}; got {count!r}"
            )
        if count == 0 and not frame:
            raise ValueError("n_themes=0 means the frame alone, but there is no frame")
        return Wanted(frame, count)

    def _state(self) -> State:
        self._require_fitted()
        return {
            "params": {"n_themes": self.n_themes, "n_jobs": self.n_jobs},
            "themes": self._themes.to_state(),
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        themes = ThemeSet.from_state(state["themes"])
        model = cls(**state["params"], frame=themes.frame or None)
        thread_count(model.n_jobs)
        model._themes = themes
        return model
