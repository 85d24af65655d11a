"""Mend careless English in tokens: "wasnt" becomes "was" and "n't", and "sloooow" becomes "slow"."""

import re
from dataclasses import replace
from itertools import product

import numpy as np

from mcx._ext import spelling
from mcx._ext.tables import StringTable
from mcx.text.pieces import PieceTable
from mcx.text.tokens import Tokens

_VERBS = "ai are ca could did do does had has have is must need should was were wo would"
_NEGATIONS = StringTable([f"{verb}nt" for verb in _VERBS.split()])
_RUN = re.compile(r"([A-Za-z])\1{2,}", re.IGNORECASE)
STRETCHED_LENGTHS = range(4, 60)  # "AAA" is a battery
MOST_RUNS = 4
DOUBLE_PREFERENCE = 30  # for keeping two letters of a run: "toooo" means "too", though "to" is commoner


def respelled(tokens: Tokens) -> Tokens:
    """The same texts with both faults mended. Offsets still point into the original."""
    return _with_apostrophes(_unstretched(tokens))


def _unstretched(tokens: Tokens) -> Tokens:
    stretched = tokens.words.take(spelling.with_triple_letters(tokens.words)).tolist()
    plain = {word: mended for word in stretched if (mended := _shortened(word)) != word}
    if not plain:
        return tokens
    words = StringTable(tokens.words)
    new_ids = np.arange(len(words), dtype=np.int32)
    new_ids[words.find(list(plain))] = words.add(list(plain.values()))
    return replace(tokens, words=words, ids=new_ids.take(tokens.ids))


def _shortened(word: str) -> str:
    """The commonest word that keeps one or two letters of each run, if there is any."""
    parts = _RUN.split(word)  # what lies between the runs, and each run's letter, by turns
    if len(word) not in STRETCHED_LENGTHS or len(parts) // 2 > MOST_RUNS:
        return word
    choices = [(part, 2 * part) if place % 2 else (part,) for place, part in enumerate(parts)]
    spellings = ["".join(choice) for choice in product(*choices)]
    doubles = np.array([len(each) - len(spellings[0]) for each in spellings])
    scores = (
        PieceTable.pretrained().rates_of([each.lower() for each in spellings]) * DOUBLE_PREFERENCE**doubles
    )
    return spellings[scores.argmax()] if scores.any() else word


def _with_apostrophes(tokens: Tokens) -> Tokens:
    folded, folded_of = tokens.folded
    lacking = (_NEGATIONS.find(folded) >= 0)[folded_of]
    if not lacking.any():
        return tokens
    words = StringTable(tokens.words)
    verb_of = np.zeros(len(words), np.int32)
    verb_of[lacking] = words.add([words[word][:-2] for word in np.flatnonzero(lacking).tolist()])
    # Each such token is doubled. The first copy becomes the verb, and the second "n't".
    doubled = np.flatnonzero(lacking.take(tokens.ids))
    verbs = doubled + np.arange(len(doubled))
    ids, starts, ends, hints = (
        np.insert(each, doubled, each[doubled]) if len(each) else each
        for each in (tokens.ids, tokens.starts, tokens.ends, tokens.hints)
    )
    ids[verbs], ids[verbs + 1] = verb_of[ids[verbs]], words.add(["n't"])
    if len(ends):  # tokens that are only counted have no offsets
        ends[verbs] = starts[verbs + 1] = ends[verbs] - len("nt")
    places = (tokens.sentence_bounds, tokens.text_bounds, tokens.line_starts, tokens.section_starts)
    sentences, texts, lines, sections = (each + np.searchsorted(doubled, each) for each in places)
    return Tokens(words, ids, starts, ends, sentences, texts, lines, sections, hints)
