"""Count words and n-grams in raw texts."""

from collections.abc import Iterable
from functools import partial
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from mcx._archive import State
from mcx._estimator import Estimator
from mcx._ext import ngrams, spelling
from mcx._ext.tables import StringTable
from mcx._types import Array, StrPath
from mcx.text.normalizer import english_stop_words, normalize, units_of
from mcx.text.tokens import Tokens, check_texts, tokenize
from mcx.text.unigrams import learn_unigrams
from mcx.text.vocabulary import MAX_NGRAM, Units, Vocabulary


class Vectorizer(Estimator):
    """Turn texts into a sparse matrix of term counts, with terms in alphabetical order.

    Case is folded. N-grams close up around dropped tokens and run across sentences.

    Parameters
    ----------
    ngram_range : (int, int)
        The shortest and longest n-grams.
    min_df : int or float
        Keep terms that occur in at least this many texts, or this share of them.
    stemmer : str, NLTK stemmer or function, optional
        A name such as ``"porter"`` or ``"german"`` picks PyStemmer's fast Snowball stemmer. Only a named
        stemmer can be saved.
    stop_words : "english" or words, optional
        Words to drop, before stemming. ``"english"`` is scikit-learn's list.
    token_kinds : tuple of "word", "number", "emoji" and "punctuation"
        The kinds of token to count.
    n_jobs : int
        Threads; -1 is all cores. The result does not depend on it.

    Attributes
    ----------
    vocabulary_ : dict
        Each term's column.

    Examples
    --------
    >>> vectorizer = Vectorizer(ngram_range=(1, 1))
    >>> vectorizer.fit_transform(["Good, good fan", "isn’t good"]).toarray()
    array([[1, 2, 0, 0],
           [0, 1, 1, 1]])
    >>> vectorizer.get_feature_names_out().tolist()
    ['fan', 'good', 'is', "n't"]
    """

    _kind = "transformer"
    _fitted_parts = ("_vocabulary", "_stop_words")

    def __init__(
        self,
        ngram_range: tuple[int, int] = (1, 2),
        min_df: float = 1,
        stemmer: Any = None,
        stop_words: str | Iterable[str] | None = None,
        token_kinds: tuple[str, ...] = ("word", "number", "emoji"),
        n_jobs: int | None = -1,
    ) -> None:
        self.ngram_range = ngram_range
        self.min_df = min_df
        self.stemmer = stemmer
        self.stop_words = stop_words
        self.token_kinds = token_kinds
        self.n_jobs = n_jobs

    def fit(self, X: Iterable[str], y: Any = None) -> Self:
        """Learn the vocabulary of the texts `X`.

        Parameters
        ----------
        X : iterable of str
        y : ignored
            Accepted for scikit-learn's pipelines.

        Returns
        -------
        self
        """
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Iterable[str], y: Any = None) -> csr_array:
        """Learn the vocabulary of the texts `X`, and return their counts.

        Parameters
        ----------
        X : iterable of str
        y : ignored
            Accepted for scikit-learn's pipelines.

        Returns
        -------
        csr_array, texts by terms
            How often each term occurs in each text.
        """
        texts, sizes = check_texts(X), self._prepare()
        min_texts = self._min_texts(len(texts))
        if sizes[-1] == 1:
            units = partial(
                units_of, kinds=self.token_kinds, stop_words=self._stop_words, stemmer=self.stemmer
            )
            vocabulary, counts = learn_unigrams(texts, units, min_texts, self.n_jobs)
        else:
            tokens = tokenize(texts, self.n_jobs, offsets=False)
            vocabulary, counts = Vocabulary.learn(self._units(tokens), sizes, min_texts, self.n_jobs)
        self._adopt(vocabulary, len(texts))
        return counts

    def transform(self, X: Iterable[str]) -> csr_array:
        """Count the vocabulary's terms in the texts `X`.

        Parameters
        ----------
        X : iterable of str

        Returns
        -------
        csr_array, texts by terms
            How often each term occurs in each text. Terms outside the vocabulary are ignored.
        """
        return self._transform_tokens(tokenize(X, self.n_jobs, offsets=False))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the term of each column.

        Parameters
        ----------
        input_features : ignored
            Accepted for scikit-learn's pipelines.

        Returns
        -------
        array of str
            In alphabetical order.
        """
        self._require_fitted()
        return np.array(self._vocabulary.names(), dtype=object)

    def save(self, path: StrPath) -> None:
        """Write the fitted vectoriser, whole or not at all. `mcx.load` reads it back.

        Parameters
        ----------
        path : path

        Raises
        ------
        TypeError
            If the stemmer is not a name.
        """
        if not isinstance(self.stemmer, str | None):
            raise TypeError("a model file holds no code, so name the stemmer, as in stemmer='porter'")
        super().save(path)

    @property
    def vocabulary_(self) -> dict[str, int]:
        self._require_fitted()
        return self._vocabulary.columns

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_vocabulary")

    def _prepare(self) -> range:
        """Get ready for `_units`, and return the n-gram sizes."""
        sizes = self._check_settings()
        self._stop_words = self._stop_table()
        return sizes

    def _min_texts(self, n_texts: int) -> float:
        return float(self.min_df if isinstance(self.min_df, Integral) else self.min_df * n_texts)

    def _adopt(self, vocabulary: Vocabulary, n_texts: int) -> None:
        if not len(vocabulary):
            raise ValueError(
                f"the {n_texts} texts leave no terms: they are empty, hold only stop words, "
                f"or share nothing at min_df={self.min_df}"
            )
        self._vocabulary = vocabulary

    def _transform_tokens(self, tokens: Tokens) -> csr_array:
        self._require_fitted()
        return self._vocabulary.count(self._units(tokens), self.n_jobs)

    def _units(self, tokens: Tokens) -> Units:
        names, unit_of = normalize(tokens, self.token_kinds, self._stop_words, self.stemmer)
        return Units(names, *ngrams.keep_units(tokens.ids, tokens.text_bounds, unit_of))

    def _check_settings(self) -> range:
        sizes = np.asarray(self.ngram_range)
        if sizes.shape != (2,) or sizes.dtype.kind != "i" or not 1 <= sizes[0] <= sizes[1] <= MAX_NGRAM:
            raise ValueError(
                f"ngram_range must be (shortest, longest), from 1 to {MAX_NGRAM}; got {self.ngram_range!r}"
            )
        limit = np.inf if isinstance(self.min_df, Integral) else 1
        if not isinstance(self.min_df, Real) or not 0 <= self.min_df <= limit:
            raise ValueError(f"min_df must be a number of texts or a share from 0 to 1; got {self.min_df!r}")
        if not set(self.token_kinds) <= set(spelling.KINDS):
            raise ValueError(f"token_kinds must be a tuple from {spelling.KINDS}; got {self.token_kinds!r}")
        return range(sizes[0], sizes[1] + 1)

    def _stop_table(self) -> StringTable:
        if isinstance(self.stop_words, str):
            if self.stop_words != "english":
                raise ValueError(f"stop_words must be 'english' or a list of words; got {self.stop_words!r}")
            return StringTable(sorted(english_stop_words()))
        listed = [] if self.stop_words is None else check_texts(self.stop_words, "stop_words")
        return StringTable(sorted(word.lower().replace("’", "'") for word in listed))

    def _state(self) -> State:
        self._require_fitted()
        params, stop_words = self.get_params(), self._stop_words.tolist()
        if not isinstance(self.stop_words, str | None):
            params["stop_words"] = stop_words
        return {"params": params, "stop_words": stop_words, "vocabulary": self._vocabulary.to_state()}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        model = cls(**state["params"])
        model._check_settings()
        model._stop_words = StringTable(state["stop_words"])
        model._vocabulary = Vocabulary.from_state(state["vocabulary"])
        return model
