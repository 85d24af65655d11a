"""All the models of an analysis as one fitted object."""

from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import replace
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any, Self

from mcx._archive import State
from mcx._estimator import Estimator
from mcx._parallel import checked_jobs
from mcx._types import StrPath, ThemeInfo
from mcx.analysis.batches import batches_of
from mcx.analysis.corrections import corrected
from mcx.analysis.models import Models
from mcx.analysis.naming import Groups
from mcx.analysis.pipeline import analysis_of, run_batches
from mcx.analysis.result import Analysis, AnalysisStream
from mcx.analysis.sample import Sample
from mcx.sentiment.classifier import SentimentClassifier

if TYPE_CHECKING:
    from mcx.targets.extractor import TargetExtractor


class Analyzer(Estimator):
    """The adapted models and the themes of some reviews, kept so that later reviews are read in the same way.

    Methods that change it return a new analyser. It may be called from several threads.

    Parameters
    ----------
    themes, neutral, n_jobs, opinions, sentiment_model, target_model, seed
        As for `mcx.analyze`.

    Attributes
    ----------
    themes_ : list of ThemeInfo
        Each theme's ``name``, ``terms``, ``examples`` and ``broader``.

    Examples
    --------
    >>> analyzer = Analyzer(themes={"Delivery": ["parcel"]}).fit(["The parcel never came.", "Nice colour."])
    >>> analyzer.analyze(["My package was delivered a week late."])[0].themes
    ['Delivery']
    """

    _keeps_fitted_arguments = True
    _fitted_parts = ("_models",)
    _models: Models

    def __init__(
        self,
        themes: Any = None,
        neutral: bool = False,
        n_jobs: int | None = -1,
        *,
        opinions: bool = True,
        sentiment_model: SentimentClassifier | StrPath | None = None,
        target_model: "TargetExtractor | StrPath | None" = None,
        seed: int = 0,
    ) -> None:
        self.themes = themes
        self.neutral = neutral
        self.n_jobs = n_jobs
        self.opinions = opinions
        self.sentiment_model = sentiment_model
        self.target_model = target_model
        self.seed = seed

    def fit(self, texts: Iterable[str | None], y: Any = None) -> Self:
        """Adapt the models to a sample of the texts, and find its themes.

        Parameters
        ----------
        texts : iterable of str
            They are read once, in bounded memory.
        y : ignored

        Returns
        -------
        Analyzer
            This one. On the same texts it gives the results of `mcx.analyze`.
        """
        batches = batches_of(texts)
        checked_jobs(self.n_jobs)
        models = Models.load(
            self.sentiment_model, self.target_model, self.neutral, self.opinions, self.themes
        )
        self._models = models.prepared(Sample(batches, self.seed).texts(), True, self.n_jobs)
        return self

    def analyze(self, texts: Iterable[str | None]) -> Analysis:
        """Analyse texts, and learn nothing from them.

        Parameters
        ----------
        texts : iterable of str
            As for `mcx.analyze`.

        Returns
        -------
        Analysis
            A text's result does not depend on the others. The results of separate calls add up with ``+``.
        """
        self._require_fitted()
        return analysis_of(texts, list(batches_of(texts)), self._models, self.n_jobs)

    def iter_analyze(self, texts: Iterable[str | None], *, groups: Groups | None = None) -> AnalysisStream:
        """Yield the results of `analyze` in order, reading only a few batches ahead.

        Parameters
        ----------
        texts, groups
            As for `mcx.iter_analyze`.

        Returns
        -------
        AnalysisStream
        """
        self._require_fitted()
        return AnalysisStream(run_batches(self._models, batches_of(texts), self.n_jobs), groups)

    def update(
        self,
        texts: Iterable[str],
        kinds: Iterable[str | None] | None = None,
        themes: Iterable[str | None] | None = None,
    ) -> Self:
        """Learn from corrected statements, and keep what was known, earlier corrections too.

        Parameters
        ----------
        texts : iterable of str
            One statement each. Those that were right help too.
        kinds : iterable of str or None, optional
            For each, "complaint", "request", "praise" or "other". None leaves it unchanged.
        themes : iterable of str or None, optional
            For each, the name of its theme, which may be a new one, or "" for no theme. None leaves it unchanged.

        Returns
        -------
        Analyzer
            A new one.
        """
        self._require_fitted()
        return self._holding(corrected(self._models, texts, kinds, themes))

    def rename_themes(self, names: Mapping[str, str]) -> Self:
        """Give themes, or broader themes, other names.

        Parameters
        ----------
        names : dict
            From each present name to its new one, which must be free.

        Returns
        -------
        Analyzer
            A new one.
        """
        known = self._known(names, broader=True)
        kept = [name for name in known if name not in names]
        for old, new in names.items():
            if _checked_name(new) in kept:
                raise ValueError(
                    f"cannot rename {old!r}: {new!r} is taken. Use merge_themes to join two themes"
                )
            kept.append(new)
        return self._regrouped(names)

    def merge_themes(self, names: Iterable[str], into: str | None = None) -> Self:
        """Make one theme of several.

        Parameters
        ----------
        names : list of str
        into : str, optional
            The name of the result, new or present. By default it is the first of `names`.

        Returns
        -------
        Analyzer
            A new one.
        """
        listed = _listed(names)
        leaves = self._known(listed)
        if not listed:
            raise ValueError("there are no themes to merge")
        if into not in leaves and into in self._known([], broader=True):
            raise ValueError(f"{into!r} is the name of a broader theme; choose another, or rename that first")
        return self._regrouped(dict.fromkeys(listed, listed[0] if into is None else _checked_name(into)))

    def drop_themes(self, names: Iterable[str]) -> Self:
        """Remove themes. The statements that would have had them stay unthemed.

        Parameters
        ----------
        names : list of str

        Returns
        -------
        Analyzer
            A new one.
        """
        self._known(listed := _listed(names))
        return self._regrouped(dict.fromkeys(listed))

    @property
    def themes_(self) -> list[ThemeInfo]:
        self._require_fitted()
        return list(self._models.theme_set.catalogue)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_models")

    def _known(self, names: Iterable[str], broader: bool = False) -> list[str]:
        """Return the themes' names, having checked that `names` are among them."""
        known = [info.name for info in self.themes_]
        known += dict.fromkeys(info.broader for info in self.themes_ if broader and info.broader)
        for name in names:
            if name not in known:
                close = "".join(
                    f"; did you mean {each!r}?" for each in get_close_matches(str(name), known, 1)
                )
                raise ValueError(f"there is no theme named {name!r}{close}")
        return known

    def _regrouped(self, new_names: Mapping[str, str | None]) -> Self:
        return self._holding(replace(self._models, themes=self._models.theme_set.regrouped(new_names)))

    def _holding(self, models: Models) -> Self:
        other = copy(self)
        other._models = models
        return other

    @classmethod
    def _of(cls, models: Models, seed: int = 0, n_jobs: int | None = -1) -> Self:
        """An analyser around models that are prepared, with the settings that they show."""
        neutral = "neutral" in models.sentiment.classes_.tolist()
        frame = models.theme_set.frame or None
        return cls(frame, neutral, n_jobs, opinions=models.extractor is not None, seed=seed)._holding(models)

    def _state(self) -> State:
        self._require_fitted()
        return {"models": self._models.to_state(), "seed": self.seed, "n_jobs": self.n_jobs}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        checked_jobs(state["n_jobs"])
        return cls._of(Models.from_state(state["models"]), state["seed"], state["n_jobs"])


def _listed(names: Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _checked_name(name: Any) -> str:
    if not isinstance(name, str) or not name.strip():
        raise ValueError(f"a theme's name must be some text, not {name!r}")
    return name
