import random

import pytest

from mcx.datasets.conllu import Tree
from mcx.syntax.universal import _NAMES, universal


def tree(text):
    """Each word is ``word/TAG/head/relation``."""
    words, tags, heads, relations = map(list, zip(*(word.split("/") for word in text.split()), strict=True))
    return Tree(words, tags, list(map(int, heads)), relations)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (
            "fan/NOUN/1/nsubj is/AUX/-1/root not/PART/1/neg quiet/ADJ/1/acomp",
            "3/nsubj 3/cop 3/advmod -1/root",
        ),
        (
            "lid/NOUN/2/nsubjpass was/AUX/2/auxpass bent/VERB/-1/root by/ADP/2/agent heat/NOUN/3/pobj",
            "2/nsubj 2/aux -1/root 4/case 2/obl",
        ),
        ("view/NOUN/-1/root of/ADP/0/prep sea/NOUN/1/pobj", "-1/root 2/case 0/nmod"),
        ("it/PRON/1/nsubj is/AUX/-1/root in/ADP/1/prep town/NOUN/2/pobj", "3/nsubj 3/cop 3/case -1/root"),
        ("tea/NOUN/-1/root jam/NOUN/0/conj and/CCONJ/1/cc ham/NOUN/1/conj", "-1/root 0/conj 3/cc 0/conj"),
        ("there/PRON/1/expl is/VERB/-1/root noise/NOUN/1/attr", "1/expl -1/root 1/nsubj"),
    ],
)
def test_conversions(given, expected):
    converted = universal(tree(given))
    assert " ".join(map("{}/{}".format, converted.heads, converted.relations)) == expected


@pytest.mark.parametrize("seed", range(3))
def test_any_tree_stays_a_tree(seed):
    rng, relations = random.Random(seed), [*_NAMES, *["conj", "cc", "prep", "pobj", "acomp"] * 4]
    for _ in range(300):
        order = rng.sample(range(size := rng.randint(1, 9)), size)
        parents = {word: rng.choice(order[:at]) if at else -1 for at, word in enumerate(order)}
        heads = [parents[word] for word in range(size)]
        names = [rng.choice(relations) if head >= 0 else "root" for head in heads]
        converted = universal(Tree(rng.choices(["is", "fan"], k=size), ["NOUN"] * size, heads, names))
        assert converted.heads.count(-1) == converted.relations.count("root") == 1
        for word in range(size):
            for _ in range(size):
                word = converted.heads[word] if word >= 0 else word
            assert word == -1
