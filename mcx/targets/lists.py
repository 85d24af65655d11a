"""Give an opinion to every item of a list: "The bed, the desk and the lamp were broken" holds three."""

from collections.abc import Iterator

import numpy as np

from mcx._types import Array
from mcx.syntax.annotations import Annotations
from mcx.targets.marks import Marks
from mcx.targets.spans import mask_of

# A token's part in a list. An item is any modifiers and then its nouns.
OTHER, NOUN, MODIFIER, COMMA, CONJUNCTION, GOVERNOR = range(6)
_ROLE_OF_TAG = {"NOUN": NOUN, "PROPN": NOUN, "DET": MODIFIER, "ADJ": MODIFIER, "NUM": MODIFIER}
_ROLE_OF_TAG |= dict.fromkeys(("VERB", "AUX", "ADP"), GOVERNOR)
_ROLE_OF_WORD = {",": COMMA} | dict.fromkeys(("and", "or", "&"), CONJUNCTION)
_ROLE_OF_WORD |= dict.fromkeys(("my", "our", "their", "its"), MODIFIER)
MOST_ITEMS = 12  # on either side of a target


def listed_targets(opinions: Marks, statements: Array, syntax: Annotations) -> tuple[Array, Array]:
    """Find the items that share a list with an opinion's target, and that no opinion has for a target yet.

    `statements` holds the span of each target's statement.
    Returns each new target's opinion, the first that reaches it, and its span.
    """
    roles = _roles(syntax)
    n_tokens = len(syntax.tokens)
    roles[:-1][mask_of(opinions.expressions[opinions.expressions[:, 0] >= 0], n_tokens)] = OTHER
    taken = mask_of(opinions.targets[opinions.targets[:, 0] >= 0], n_tokens)
    # Few targets are in a list, so the others are ruled out in bulk.
    conjunctions = np.append(0, np.cumsum(roles == CONJUNCTION))
    possible = (np.diff(conjunctions[statements])[:, 0] > 0) & (roles[opinions.targets[:, 1] - 1] == NOUN)
    possible &= np.minimum(opinions.targets[:, 0], opinions.expressions[:, 0]) >= 0
    found: dict[tuple[int, ...], int] = {}
    for row in np.flatnonzero(possible).tolist():
        first, end = statements[row].tolist()
        target, expression = (
            (opinions.targets[row] - first).tolist(),
            int(opinions.expressions[row, 0] - first),
        )
        for start, stop in _other_items([*roles[first:end].tolist(), OTHER], target, expression):
            if not taken[first + start : first + stop].any():
                found.setdefault((first + expression, first + start, first + stop), row)
    return np.array(list(found.values()), np.int64), np.array(list(found), np.int64).reshape(-1, 3)[:, 1:]


def _roles(syntax: Annotations) -> Array:
    """One for each token, and a spare last one."""
    folded, folded_of = syntax.tokens.folded
    by_word = np.zeros(len(folded) + 1, np.int8)  # the last entry serves absent words
    by_word[folded.find(list(_ROLE_OF_WORD))] = list(_ROLE_OF_WORD.values())
    of_words = by_word[folded_of].take(syntax.tokens.ids)
    of_tags = np.array([_ROLE_OF_TAG.get(tag, OTHER) for tag in syntax.tags.names], np.int8).take(
        syntax.tags.ids
    )
    return np.append(np.where(of_words == OTHER, of_tags, of_words), OTHER)


def _other_items(roles: list[int], target: list[int], expression: int) -> Iterator[tuple[int, int]]:
    """The nouns of the other items in the target's list. `roles` ends in OTHER, which index -1 also reads."""

    def skip(at: int, step: int, *wanted: int) -> int:
        while roles[at] in wanted:
            at += step
        return at

    items, start, end = [], skip(target[0] - 1, -1, NOUN, MODIFIER) + 1, target[1]
    for _ in range(MOST_ITEMS):
        last = skip(start - 1, -1, COMMA, CONJUNCTION)
        if last == start - 1 or roles[last] != NOUN:
            break
        items.append((skip(last, -1, NOUN) + 1, last + 1))
        start = skip(last, -1, NOUN, MODIFIER) + 1
    for _ in range(MOST_ITEMS):
        first = skip(skip(end, 1, COMMA, CONJUNCTION), 1, MODIFIER)
        if roles[end] not in (COMMA, CONJUNCTION) or roles[first] != NOUN:
            break
        end = skip(first, 1, NOUN)
        items.append((first, end))
    # The list must be the subject of the expression that follows it, or the object of the one before it.
    is_subject = expression >= end and roles[start - 1] != GOVERNOR
    is_object = expression < start and roles[end] != GOVERNOR
    if CONJUNCTION in roles[start:end] and (is_subject or is_object):
        yield from items
