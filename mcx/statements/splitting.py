"""Cut sentences into statements. A network proposes the cuts, and a few rules have the last word."""

import numpy as np

from mcx._ext import spelling
from mcx._ext.tables import StringTable
from mcx._types import Array, bounds_of
from mcx.statements.network import Network
from mcx.text.pieces import PieceTable, WordPieces
from mcx.text.tokens import Tokens

NEGATORS = "not n't no never without neither hardly lack".split()
_CONDITIONS = "if unless when whenever".split()
# Each of these governs what follows it, so no statement ends on one.
_OPEN_ENDED = [
    *NEGATORS,
    *_CONDITIONS,
    *"because although the an my our your their of and or nor but very".split(),
]
NEGATOR_REACH, LIST_REACH = 5, 3  # tokens from a comma back to a negator, and on to the list's "or"
_MAY_OPEN = StringTable(list("\"'([$£€#@"))  # other punctuation before a statement is a bullet or a separator
_SEPARATORS = StringTable([*",;:-–—/|*•·+&(", "--", "---"])
# On the logit of a cut. A missed cut can hide a complaint, so it costs more than a needless one.
THRESHOLD = -0.3
LINE_BONUS = 2.5  # to the logit of a cut after a long line, which may have been wrapped or ended on purpose
FEWEST_TO_CUT = 3  # tokens in a sentence


def split(
    network: Network, pieces: PieceTable, tokens: Tokens, words: WordPieces, n_jobs: int | None = 1
) -> Array:
    """Return the statements as spans of tokens, in order. `words` are the pieces of ``tokens.folded``.

    Every word and emoji is in one, and none crosses a sentence's end.
    """
    sentences = spans_of(tokens.item_bounds())
    codes = network.word_codes(pieces, *cased_words(tokens, words))
    long = sentences[sentences[:, 1] - sentences[:, 0] >= FEWEST_TO_CUT]
    logits = network.token_logits(codes, tokens.ids, long, n_jobs=n_jobs)
    return statements_at(tokens, logits[:, 0])


def cased_words(tokens: Tokens, words: WordPieces) -> tuple[WordPieces, Array]:
    """The pieces of each spelling in ``tokens.words``, and whether it has a capital, which often marks a cut."""
    folded, folded_of = tokens.folded
    return words.take(folded_of), folded.keys()[folded_of] != tokens.words.keys()


def statements_at(tokens: Tokens, logits: Array) -> Array:
    """Cut before the tokens whose logit is high, as far as the rules allow."""
    cuts = logits > THRESHOLD
    cuts[tokens.line_starts] = logits[tokens.line_starts] + LINE_BONUS > THRESHOLD
    cuts[tokens.item_bounds()[:-1]] = True
    cuts[_governed(tokens, np.flatnonzero(cuts))] = False
    cuts[tokens.sentence_bounds[:-1]] = True
    return _trimmed(tokens, spans_of(np.append(np.flatnonzero(cuts), len(tokens))))


def _governed(tokens: Tokens, cuts: Array) -> Array:
    """Those of the cuts, each a token's number, that would part a word from what it governs."""
    folded, folded_of = tokens.folded

    def among(words: list[str], places: Array) -> Array:
        listed = np.zeros(len(folded) + 1, bool)  # the last entry serves absent words
        listed[folded.find(words)] = True
        return listed[folded_of[tokens.ids.take(places, mode="clip")]]

    governed = among(_OPEN_ENDED, cuts - 1)
    rows = np.flatnonzero(among([","], cuts - 1)[1:]) + 1
    starts, places = cuts[rows - 1], cuts[rows]
    ends = tokens.sentence_bounds[np.searchsorted(tokens.sentence_bounds, places, side="right")]
    # "If it rains, the roof leaks": the first comma ends only the condition.
    commas = np.flatnonzero(tokens.ids == tokens.words.find([","]))
    is_first = commas[np.searchsorted(commas, starts)] == places - 1
    governed[rows] |= among(_CONDITIONS, starts) & is_first
    # "Not clean, quiet or safe": the negation runs through the list.
    before, after = (
        places[:, None] - 2 - np.arange(NEGATOR_REACH),
        places[:, None] + 1 + np.arange(LIST_REACH),
    )
    negated = (among(NEGATORS, before) & (before >= starts[:, None])).any(axis=1) & ~among(NEGATORS, places)
    governed[rows] |= negated & (among(["or", "nor"], after) & (after < ends[:, None])).any(axis=1)
    return cuts[governed]


def spans_of(bounds: Array) -> Array:
    return np.stack([bounds[:-1], bounds[1:]], axis=1)


def _trimmed(tokens: Tokens, spans: Array) -> Array:
    """Drop bullets, separators and the numbers of a list, and the spans that hold nothing else."""
    kinds = spelling.kinds(tokens.words)
    is_mark, is_number = (kinds == spelling.KINDS.index(name) for name in ("punctuation", "number"))
    content = np.diff(bounds_of((~is_mark).take(tokens.ids))[spans])[:, 0]
    # "2." is the number of an item if the text goes on, and otherwise perhaps a score.
    goes_on = tokens.text_bounds[tokens.text_bounds.searchsorted(spans[:, 1])] > spans[:, 1]
    numbering = (content == 1) & is_number[tokens.ids[spans[:, 0]]] & goes_on
    starts, ends = spans[(content > 0) & ~numbering].T
    may_open = np.flatnonzero((~is_mark | (_MAY_OPEN.find(tokens.words) >= 0)).take(tokens.ids))
    may_close = np.flatnonzero((_SEPARATORS.find(tokens.words) < 0).take(tokens.ids))
    firsts, lasts = (
        may_open[np.searchsorted(may_open, starts)],
        may_close[np.searchsorted(may_close, ends) - 1],
    )
    return np.stack([firsts, lasts + 1], axis=1)
