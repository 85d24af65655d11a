"""Read treebanks in CoNLL-U."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from mcx._files import read_lines
from mcx._types import StrPath


@dataclass
class Tree:
    """One sentence. Heads count its words from 0; a root's is -1. Relations have no subtypes."""

    words: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    heads: list[int] = field(default_factory=list)
    relations: list[str] = field(default_factory=list)
    # Tokens that are written as one but hold several words, such as Spanish "del": first word, end, spelling.
    fused: list[tuple[int, int, str]] = field(default_factory=list)


def read_conllu(path: StrPath) -> list[Tree]:
    """Read every sentence, checking that each is a tree."""
    trees = [_tree(rows, path) for rows in _sentences(path)]
    if not trees:
        raise ValueError(f"{path} holds no CoNLL-U sentence")
    return trees


def _sentences(path: StrPath) -> Iterator[list[tuple[int, list[str]]]]:
    rows: list[tuple[int, list[str]]] = []
    for number, line in enumerate([*read_lines(path), ""], 1):
        if not line.strip():
            if rows:
                yield rows
            rows = []
        elif not line.startswith("#"):
            rows.append((number, line.rstrip().split("\t")))


def _tree(rows: list[tuple[int, list[str]]], path: StrPath) -> Tree:
    tree, lines = Tree(), []
    for number, cells in rows:
        place = f"{path}, line {number}"
        if len(cells) != 10:
            raise ValueError(f"{place}: CoNLL-U has 10 tab-separated columns, but this has {len(cells)}")
        index, word, _, tag, _, _, head, relation, _, _ = cells
        first, dash, last = index.partition("-")
        if "." in index:  # an empty node of the enhanced graph
            continue
        if first != str(len(tree.words) + 1) or (dash and not last.isdecimal()):
            raise ValueError(f"{place}: expected word {len(tree.words) + 1} of the sentence, not {index!r}")
        if not word.strip():
            raise ValueError(f"{place}: the word is empty")
        if dash:
            tree.fused.append((len(tree.words), int(last), word))
            continue
        if not head.isdecimal():
            raise ValueError(f"{place}: the head {head!r} is not a number; the treebank needs dependencies")
        tree.words.append(word)
        tree.tags.append(tag)
        tree.heads.append(int(head) - 1)
        tree.relations.append(relation.partition(":")[0])
        lines.append(number)
    if not tree.words or any(not first < end <= len(tree.words) for first, end, _ in tree.fused):
        raise ValueError(f"{path}, line {rows[0][0]}: this sentence lacks words that it announces")
    stray = _first_stray(tree.heads)
    if stray is not None:
        raise ValueError(f"{path}, line {lines[stray]}: the heads from this word do not lead to a root")
    return tree


def _first_stray(heads: list[int]) -> int | None:
    rooted = {-1}
    for word in range(len(heads)):
        path, node = set(), word
        while node not in rooted:
            if node in path or node >= len(heads):
                return word
            path.add(node)
            node = heads[node]
        rooted |= path
    return None
