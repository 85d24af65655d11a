"""Turn the trees of spaCy's English models, which follow ClearNLP, into Universal Dependencies.

There a copula, a preposition and each item of a list head what follows them. Here content words are the heads.
"""

from mcx.datasets.conllu import Tree

_NAMES = {
    "acomp": "xcomp", "agent": "obl", "attr": "obj", "auxpass": "aux", "csubjpass": "csubj", "dative": "iobj",
    "dobj": "obj", "intj": "discourse", "meta": "dep", "neg": "advmod", "npadvmod": "obl", "nsubjpass": "nsubj",
    "oprd": "xcomp", "pcomp": "advcl", "pobj": "obl", "poss": "nmod", "preconj": "cc", "predet": "det",
    "prep": "obl", "prt": "compound", "quantmod": "advmod", "relcl": "acl",
}  # fmt: skip
_COPULAS = {"be", "am", "is", "are", "was", "were", "been", "being", "'s", "'re", "'m", "ai"}
_NOMINAL = ("NOUN", "PROPN", "PRON", "NUM")


def universal(tree: Tree) -> Tree:
    heads, relations, words = list(tree.heads), list(tree.relations), range(len(tree.words))

    def children(head: int, *wanted: str) -> list[int]:
        return [word for word in words if heads[word] == head and relations[word] in wanted]

    def promote(word: int, demoted: str) -> None:
        """Give a word the place and the dependents of its head, which then hangs from it."""
        old = heads[word]
        heads[:] = [word if head == old else head for head in heads]
        heads[word], relations[word], heads[old], relations[old] = heads[old], relations[old], word, demoted

    for word in words:
        if relations[word] == "cc" and (
            later := [each for each in children(heads[word], "conj") if each > word]
        ):
            heads[word] = later[0]
    for word in words:
        if tree.words[word].lower() in _COPULAS and not children(word, "expl"):
            phrases = [each for each in children(word, "prep") if each > word]
            for predicate in (children(word, "acomp", "attr") or phrases)[:1]:
                promote(predicate, "cop")
    for word in words:
        if (
            relations[word] in ("pobj", "pcomp")
            and heads[word] >= 0
            and relations[heads[word]] not in ("pobj", "pcomp")
        ):
            clausal = relations[word] == "pcomp"
            promote(word, "mark" if clausal else "case")
            if relations[word] in ("prep", "agent", "dative"):
                of_noun = heads[word] >= 0 and tree.tags[heads[word]] in _NOMINAL
                relations[word] = (("obl", "nmod"), ("advcl", "acl"))[clausal][of_noun]
    for word in words:
        head = heads[word]
        if head < 0:
            continue
        if relations[word] == relations[head] == "conj" and heads[head] >= 0:
            heads[word] = heads[head]  # all the items hang from the first
        elif relations[word] == "attr" and children(head, "expl"):
            relations[word] = "nsubj"
        elif relations[word] == "aux" and tree.words[word].lower() == "to":
            relations[word] = "mark"
    return Tree(tree.words, tree.tags, heads, [_NAMES.get(relation, relation) for relation in relations])
