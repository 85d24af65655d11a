"""Zhuang, Jing and Zhu's baseline: known target words, reached from an expression by known dependency paths."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from mcx._types import Array
from mcx.syntax.annotations import Annotations
from mcx.targets.marks import Marks
from mcx.targets.spans import enclosing

Path = tuple[str, ...]


@dataclass(frozen=True)
class ZhuangBaseline:
    words: frozenset[str]
    paths: frozenset[Path]

    @classmethod
    def fit(cls, syntax: Annotations, marks: Marks) -> Self:
        forest, words, paths = _Forest(syntax), set(), set()
        for target, expression in zip(marks.targets.tolist(), marks.expressions.tolist(), strict=True):
            for token in range(*target):
                words.add(forest.words[token])
                paths.update(forest.shortest_path(token, expression))
        return cls(frozenset(words), frozenset(paths))

    def extract(self, syntax: Annotations, expressions: Array) -> Array:
        """Return the targets, as spans of tokens. Adjacent words merge."""
        forest, tokens = _Forest(syntax), syntax.tokens
        found = np.zeros(len(tokens), dtype=bool)
        sentences = enclosing(expressions, tokens.sentence_bounds)
        for expression, sentence in zip(expressions.tolist(), sentences.tolist(), strict=True):
            for token in range(*sentence):
                if forest.words[token] in self.words:
                    found[token] |= not self.paths.isdisjoint(forest.shortest_path(token, expression))
        joined = np.concatenate([[False], found[:-1] & found[1:], [False]])  # to the token before
        joined[tokens.sentence_bounds] = False
        return np.stack(
            [np.flatnonzero(found & ~joined[:-1]), np.flatnonzero(found & ~joined[1:]) + 1], axis=1
        )


class _Forest:
    def __init__(self, syntax: Annotations) -> None:
        self.words = [word.lower() for sentence in syntax.tokens.sentences() for word in sentence]
        self.tags, self.relations = syntax.tags.strings().tolist(), syntax.relations.strings().tolist()
        self.heads = syntax.heads.tolist()

    def shortest_path(self, token: int, expression: list[int]) -> list[Path]:
        """From the token to the nearest word of the expression, if there is a way: none or one."""
        paths = [path for other in range(*expression) if (path := self._path(token, other))]
        return [] if expression[0] <= token < expression[1] else sorted(paths, key=len)[:1]

    def _path(self, start: int, end: int) -> Path:
        """Tags on the nodes and relations on the edges, up to the common ancestor and down again."""
        rising, falling = list(self._ancestors(start)), list(self._ancestors(end))
        top = next((node for node in rising if node in falling), None)
        if top is None:
            return ()
        up = [f"{self.tags[node]}>{self.relations[node]}" for node in rising[: rising.index(top)]]
        down = [f"{self.relations[node]}<{self.tags[node]}" for node in falling[: falling.index(top)]]
        return (*up, self.tags[top], *reversed(down))

    def _ancestors(self, node: int) -> Iterator[int]:
        while node >= 0:
            yield node
            node = self.heads[node]
