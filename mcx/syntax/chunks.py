"""Base noun phrases, read off a dependency tree."""

import numpy as np

from mcx.datasets.conllu import Tree

CHUNK_NAMES = ("O", "B-NP", "I-NP")
OUTSIDE, BEGIN, INSIDE = range(3)
# Lattice constraints: INSIDE neither starts a sentence nor follows OUTSIDE.
VALID = {
    "allowed_starts": np.array([True, True, False]),
    "allowed_transitions": np.array([[True, True, False], [True, True, True], [True, True, True]]),
}

_NOMINAL = {"NOUN", "PROPN", "PRON", "NUM"}
# Universal Dependencies' relations, and the two further ones of spaCy's English trees, if they are not converted.
_BEFORE = {"det", "amod", "compound", "nummod", "nmod", "poss", "predet"}
_AFTER = {"flat", "goeswith"}


def chunks_from_tree(tree: Tree) -> list[int]:
    """Label each word. A phrase is a nominal with the modifiers before it and the rest of its name after it."""
    count = len(tree.heads)
    leftmost = list(range(count))  # of each word's subtree, going by left dependents
    start, end = list(range(count)), list(range(1, count + 1))
    for word, (head, relation) in enumerate(zip(tree.heads, tree.relations, strict=True)):
        if head > word:
            leftmost[head] = min(leftmost[head], leftmost[word])
            if relation in _BEFORE:
                start[head] = min(start[head], leftmost[word])
        elif head >= 0 and relation in _AFTER and end[head] == word:
            end[head] = word + 1

    labels = [OUTSIDE] * count
    free = count  # phrases are laid from the right, so a noun inside a later one's phrase starts none
    for word in reversed(range(count)):
        continues_name = (
            tree.relations[word] in _AFTER and 0 <= tree.heads[word] < word < end[tree.heads[word]]
        )
        if word < free and tree.tags[word] in _NOMINAL and not continues_name:
            stop, free = min(end[word], free), start[word]
            labels[free:stop] = [BEGIN] + [INSIDE] * (stop - free - 1)
    return labels
