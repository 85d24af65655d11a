"""Syntax from elsewhere: spaCy, Stanza, or a CoNLL-U file."""

import os
import re
import threading
from importlib import import_module
from typing import Any, Self

import numpy as np

from mcx._archive import State, require
from mcx._forks import awaited_by_forks
from mcx._types import StrPath, bounds_of
from mcx.datasets.conllu import Tree, read_conllu
from mcx.syntax.annotations import Annotations
from mcx.syntax.base import BaseParser
from mcx.syntax.universal import universal
from mcx.text.tokens import Tokens

# Neither library promises that its pipelines are thread-safe.
_LIBRARY_LOCK = awaited_by_forks(threading.RLock())


class _Outside(BaseParser):
    """A back end with nothing to fit. It is saved as its arguments, and loads what they name on first use."""

    _loaded: Any = None

    def _resource(self) -> Any:
        if self._loaded is None:
            self._loaded = self._load()
        return self._loaded

    def _load(self) -> Any:
        raise NotImplementedError

    def set_params(self, **params: Any) -> Self:
        """Change constructor arguments. What they name is loaded afresh on next use.

        Parameters
        ----------
        **params
            New values, by name. An unknown name raises ValueError.

        Returns
        -------
        self
        """
        self._loaded = None
        return super().set_params(**params)

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __getstate__(self) -> Any:
        version, attributes, state = super().__getstate__()
        attributes.pop("_loaded", None)
        return version, attributes, state

    def _state(self) -> State:
        return {k: os.fspath(v) if isinstance(v, os.PathLike) else v for k, v in self.get_params().items()}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        require(
            all(isinstance(value, str | int | None) for value in state.values()), "a parser option is odd"
        )
        return cls(**state)


class _Library(_Outside):
    def _annotate(self, tokens: Tokens) -> Annotations:
        # The libraries encode words as UTF-8, which has no lone surrogates.
        sentences = [[word.encode(errors="replace").decode() for word in each] for each in tokens.sentences()]
        with _LIBRARY_LOCK:
            return Annotations.from_trees(tokens, self._trees(sentences) if sentences else [])

    def _trees(self, sentences: list[list[str]]) -> list[Tree]:
        raise NotImplementedError


class SpacyParser(_Library):
    """spaCy's tagger and parser, run on mcx's tokens and sentences. Needs the extra ``spacy``.

    Parameters
    ----------
    model : str or path
        An installed pipeline's name, or a pipeline's folder.
    universal : bool
        Convert the trees of spaCy's English pipelines to Universal Dependencies, which the others already use.
    """

    universal = False  # what release 1.0's files and pickles get, so that their extractors keep their answers

    def __init__(self, model: StrPath = "en_core_web_sm", universal: bool = True) -> None:
        self.model = model
        self.universal = universal

    @classmethod
    def _from_state(cls, state: State) -> Self:
        return super()._from_state({"universal": False} | state)

    def _load(self) -> Any:
        spacy = _extra("spacy")
        # spaCy would import any package of that name, and the name may come from a model file.
        if self.model in spacy.util.get_installed_models():
            return spacy.load(self.model, exclude=["ner", "lemmatizer"])
        if os.path.isdir(self.model):
            return spacy.util.load_model_from_path(
                spacy.util.ensure_path(self.model), exclude=["ner", "lemmatizer"]
            )
        raise ValueError(f"spaCy has no pipeline {self.model!r}; install it, or give its folder")

    def _trees(self, sentences: list[list[str]]) -> list[Tree]:
        pipeline, make = self._resource(), _extra("spacy").tokens.Doc
        documents = (
            make(pipeline.vocab, words=words, sent_starts=[True] + [False] * (len(words) - 1))
            for words in sentences
        )
        trees = [
            Tree(
                [token.text for token in document],
                [token.pos_ or "X" for token in document],
                [-1 if token.head.i == token.i else token.head.i for token in document],
                [token.dep_.lower().partition(":")[0] for token in document],
            )
            for document in pipeline.pipe(documents)
        ]
        clear_nlp = "pobj" in pipeline.pipe_labels.get("parser", ())
        return list(map(universal, trees)) if self.universal and clear_nlp else trees


class StanzaParser(_Library):
    """Stanza's tagger and parser, run on mcx's tokens and sentences. Needs the extra ``stanza``.

    It never downloads: fetch the models first, with ``stanza.download(lang)``.

    Parameters
    ----------
    lang : str
    **options
        Passed to ``stanza.Pipeline``, such as ``dir`` or ``pos_model_path``.
    """

    def __init__(self, lang: str = "en", **options: Any) -> None:
        self.lang = lang
        self.options = options

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's arguments.

        Parameters
        ----------
        deep : bool, default True
            Accepted as scikit-learn's, without effect.

        Returns
        -------
        dict
            ``lang``, and each option under its own name.
        """
        return {"lang": self.lang, **self.options}

    def set_params(self, **params: Any) -> Self:
        """Change the language or the options. The pipeline is loaded afresh on next use.

        Parameters
        ----------
        **params
            ``lang``, or options of ``stanza.Pipeline``, which join those already given.

        Returns
        -------
        self
        """
        self.options = self.options | params
        self.lang, self._loaded = self.options.pop("lang", self.lang), None
        return self

    def _load(self) -> Any:
        options = {k: v for k, v in self._state().items() if k != "lang"}
        fixed = {
            "processors": "tokenize,pos,lemma,depparse",
            "tokenize_pretokenized": True,
            "download_method": None,
        }
        try:
            return _extra("stanza").Pipeline(self.lang, **{"logging_level": "ERROR"} | options | fixed)
        except FileNotFoundError as error:
            remedy = f"run stanza.download({self.lang!r}) once, or give dir="
            raise FileNotFoundError(f"Stanza's models are missing; {remedy} ({error})") from error

    def _trees(self, sentences: list[list[str]]) -> list[Tree]:
        words = [[{"id": (at,), "text": word} for at, word in enumerate(each, 1)] for each in sentences]
        (document,) = self._resource().bulk_process([_extra("stanza").Document(words)])
        return [
            Tree(
                [word.text for word in sentence.words],
                [word.upos for word in sentence.words],
                [word.head - 1 for word in sentence.words],
                [word.deprel.partition(":")[0] for word in sentence.words],
            )
            for sentence in document.sentences
        ]


class ConlluParser(_Outside):
    """Annotations that were made beforehand, read from a CoNLL-U file.

    Each text must be one or more of the file's sentences, apart from white space. It gets the file's tokens.

    Parameters
    ----------
    path : path
    """

    def __init__(self, path: StrPath) -> None:
        self.path = path

    def _load(self) -> tuple[dict[str, Tree], list[int]]:
        trees = {"".join(piece for piece, _ in _written(tree)): tree for tree in read_conllu(self.path)}
        return trees, sorted(set(map(len, trees)), reverse=True)

    def _parse(self, texts: list[str], n_jobs: int | None) -> Annotations:
        trees, counts = [], []
        spans: list[tuple[int, int]] = []
        for index, text in enumerate(texts):
            places = [match.start() for match in re.finditer(r"\S", text)]
            at, before = 0, len(spans)
            for tree in self._sentences_of("".join(text.split()), f"texts[{index}]"):
                trees.append(tree)
                for piece, n_words in _written(tree):
                    spans += [(places[at], places[at + len(piece) - 1] + 1)] * n_words
                    at += len(piece)
            counts.append(len(spans) - before)
        cut = Tokens.from_sentences([tree.words for tree in trees])
        starts, ends = np.array(spans, dtype=np.int32).reshape(-1, 2).T.copy()
        tokens = Tokens(cut.words, cut.ids, starts, ends, cut.sentence_bounds, bounds_of(counts))
        return Annotations.from_trees(tokens, trees)

    def _annotate(self, tokens: Tokens) -> Annotations:
        known, _ = self._resource()
        by_words = {tuple(Tokens.plain(tree.words)): tree for tree in known.values()}
        try:
            return Annotations.from_trees(tokens, [by_words[tuple(words)] for words in tokens.sentences()])
        except KeyError as error:
            raise ValueError(f"{self.path} has no sentence with the words {error!s:.80}") from None

    def _sentences_of(self, squeezed: str, place: str) -> list[Tree]:
        known, lengths = self._resource()
        came_from = {0: 0}  # each place that whole sentences reach, and where the last of them starts
        for start in range(len(squeezed)):
            for length in lengths if start in came_from else ():
                if start + length <= len(squeezed) and squeezed[start : start + length] in known:
                    came_from.setdefault(start + length, start)
        if len(squeezed) not in came_from:
            raise ValueError(f"{place} is not in {self.path}, from {squeezed[max(came_from) :][:30]!r} on")
        trees, end = [], len(squeezed)
        while end:
            trees.append(known[squeezed[came_from[end] : end]])
            end = came_from[end]
        return trees[::-1]


def _written(tree: Tree) -> list[tuple[str, int]]:
    """The sentence's tokens as they are written, without spaces, and how many words each holds."""
    fused = {first: (end, spelling) for first, end, spelling in tree.fused}
    pieces, at = [], 0
    while at < len(tree.words):
        end, spelling = fused.get(at, (at + 1, tree.words[at]))
        pieces.append(("".join(spelling.split()), end - at))
        at = end
    return pieces


def _extra(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        raise ImportError(
            f"this parser needs {name}: in mcx's folder, run pip install '.[{name}]'"
        ) from error
