"""The polarity towards a given target, which is neutral if the text merely mentions it.

A first regression reads the words around the target. A second one, fitted on held-out texts, weighs that against the
opinions that the CRFs find on the same words.
"""

from dataclasses import replace
from typing import cast

import numpy as np

from mcx._softmax import softmax
from mcx._types import POLARITIES, Array, Coded, bounds_of, owners_of, tokens_in
from mcx.crf.settings import Settings
from mcx.statements.judgements import CLASSES
from mcx.targets.context import Context, Gathered
from mcx.targets.learning import Lesson
from mcx.targets.marks import NO_SPAN, Marks
from mcx.targets.spans import widened

NEUTRAL = POLARITIES.index("neutral")
REACH = 14  # tokens on either side
# "zone" is a token's side and rough distance. The other two are 0, which is off, outside the target and far from it.
ROLES = ("zone", "own", "close")
TEMPLATES = """
    own|word  own|class2  own|relation|head_word  own|relation|head_polarity  own|relation|head_class2
    own|word[-1]  own|word[-2]|word[-1]  own|word[1]|word[2]  own|children|relation
    own|word[-1]|head_word  own|word[-1]|head_class2  own|relation|word[-1]
    zone|word  zone|class2  zone|polarity|between_kinds  close|word[-1]|word  close|between_words|polarity
    path|polarity  path|class2  close|path|word
""".split()
STATEMENT_TEMPLATES = """
    own|topic2  own|kind|relation  own|kind|word[-1]
    apart|zone|sense  apart|zone|kind|edge  close|word|kind  path|sense
""".split()
SETTINGS = Settings(c2=4.0, max_iterations=60, all_possible_states=True)
NEGLIGIBLE = 0.03
# After one of these a thing is the other side of a comparison, so the words around it mean the opposite.
COMPARING = "than unlike over versus vs compared instead beats beat".split()
COMPARING_REACH = 3
_NEAR = (2, 5)  # the reaches of two windows that are scored
N_SCORES, N_STATEMENT_SCORES = 2 * 3 * (len(_NEAR) + 1), 2 * 2 * len(CLASSES) * (len(_NEAR) + 4)
N_EVIDENCE = 3 * len(POLARITIES) + 3
PULL, STEPS = 3.0, 20  # as in `confidence`


def stance_lesson(context: Context, marks: Marks) -> Lesson:
    """From opinions with a target and a polarity. A target that is judged twice in one way counts once."""
    rows = np.unique(np.column_stack([marks.targets, marks.polarities]), axis=0, return_index=True)[1]
    marks = marks[rows]
    columns, bounds, scores = describe_targets(context, marks.targets)
    weights = np.ones(len(marks))
    return Lesson(columns, bounds, marks.polarities, len(POLARITIES), marks.texts, weights, scores=scores)


def with_mentions(context: Context, stances: Marks, marks: Marks) -> Marks:
    """Where no target is neutral for want of an opinion, take the nouns of sentences with no opinion for such."""
    if ((stances.polarities == NEUTRAL) & (stances.expressions[:, 0] < 0)).any():
        return stances
    tokens = context.tokens
    sentences, nouns = owners_of(tokens.sentence_bounds), context.syntax.tags.among("NOUN", "PROPN")
    marked = np.concatenate([marks.targets[:, 0], marks.expressions[:, 0]])
    places = np.flatnonzero(nouns & ~np.roll(nouns, -1) & ~np.isin(sentences, sentences[marked[marked >= 0]]))
    # At most a fifth of all. Taking each n-th would miss a kind of place that recurs with the same period.
    places = np.sort(np.random.default_rng(0).permutation(places)[: max(1, len(stances) // 4)])
    texts, spans = owners_of(tokens.text_bounds)[places], np.stack([places, places + 1], axis=1)
    mentions = Marks(texts, spans, np.full_like(spans, NO_SPAN[0]), np.full(len(places), NEUTRAL))
    return Marks.joined([stances, mentions])


def describe_targets(context: Context, targets: Array) -> tuple[Gathered, Array, Array]:
    """Return the columns of the tokens around each target, their bounds, and each target's scores."""
    windows = widened(targets, REACH, context.tokens.sentence_bounds)
    columns, bounds = context.around(targets, windows)
    own = targets[owners_of(bounds)]
    gaps = np.maximum(own[:, 0] - columns.places, columns.places - own[:, 1] + 1).clip(0)
    zones = 2 * np.searchsorted([0, 2, 5], gaps) + (columns.places < own[:, 0])
    values = np.arange(1, 9)
    roles = {"zone": values, "own": values * (values == 1), "close": values * (values > 2) * (values <= 6)}
    extra = {**columns.extra, **{name: Coded(each, zones) for name, each in roles.items()}}
    return replace(columns, extra=extra), bounds, _scores(context, targets)


def _scores(context: Context, targets: Array) -> Array:
    """What the sentiment model and the statements' network make of stretches of words around each target.

    Each score stands twice, and the second is 0 unless the target is what something is compared with.
    """
    tokens = context.tokens
    scopes = [widened(targets, reach, tokens.sentence_bounds) for reach in (*_NEAR, 3 * REACH)]
    odds = context.domain.log_odds(tokens, np.concatenate(scopes)).reshape(len(scopes), -1).T
    scores = [np.tanh(odds / 4), np.tanh(odds), np.abs(np.tanh(odds / 2))]
    if context.statements and context.judgements and "kind" in context.columns:
        statements = cast(Coded, context.columns["kind"]).codes[targets[:, 0]]
        own = np.where(
            statements[:, None] > 0, np.vstack([NO_SPAN, context.judgements.spans])[statements], targets
        )
        own = np.stack([np.minimum(own, targets)[:, 0], np.maximum(own, targets)[:, 1]], axis=1)
        own = own.clip(*np.hsplit(scopes[-1], 2))
        # The statement, and its parts up to the target and from it on.
        scopes += [own, np.stack([own[:, 0], targets[:, 1]], 1), np.stack([targets[:, 0], own[:, 1]], 1)]
        shares = np.hstack(np.split(context.statements.judged(tokens, np.concatenate(scopes)), len(scopes)))
        scores += [shares, np.log(shares + 0.01) / 3 + 1]
    folded, folded_of = tokens.folded
    comparing = bounds_of(np.isin(folded_of, folded.find(COMPARING)).take(tokens.ids))
    before = widened(targets, COMPARING_REACH, tokens.sentence_bounds)[:, 0]
    plain = np.hstack(scores)
    return np.hstack([plain, plain * (comparing[targets[:, 0]] > comparing[before])[:, None]])


def evidence(
    logits: Array, targets: Array, found: Marks, confidences: Array, covered: Array
) -> tuple[Array, Array]:
    """Return the second regression's inputs, and for each target and polarity its surest row in `found`, or -1.

    `logits` are the first regression's, and `covered` is each token's probability of being in a target.
    """
    aimed = np.flatnonzero(found.targets[:, 0] >= 0)
    aimed = aimed[np.argsort(confidences[aimed], kind="stable")]
    places, bounds = tokens_in(found.targets[aimed])
    ranks = np.full((len(covered), len(POLARITIES)), -1)
    np.maximum.at(ranks, (places, found.polarities[aimed][owners_of(bounds)]), owners_of(bounds))
    places, bounds = tokens_in(targets)
    surest = np.append(aimed, -1)[np.maximum.reduceat(ranks[places], bounds[:-1])]
    sure, judged = np.append(confidences, 0)[surest], np.maximum.reduceat(covered[places], bounds[:-1])
    centred = logits - logits.mean(axis=1, keepdims=True)
    return np.column_stack(
        [centred, sure, np.sqrt(sure), judged, np.sqrt(judged), np.ones(len(sure))]
    ), surest


def unmixed(with_first: bool) -> Array:
    """The second regression where nothing is held out: it follows the first if there is one, or else the opinions."""
    weights, same = np.zeros((N_EVIDENCE, len(POLARITIES))), np.eye(len(POLARITIES))
    if with_first:
        weights[: len(same)] = same
    else:
        weights[2 * len(same) : 3 * len(same)], weights[-1, NEUTRAL] = 5 * same, 1
    return weights


def mixed(inputs: Array, weights: Array) -> Array:
    # Not a matrix product: BLAS may round a row differently with the size of its batch.
    return softmax((inputs[:, :, None] * weights).sum(axis=1))


def fit_mixing(inputs: Array, polarities: Array) -> Array:
    """Fit a multinomial logistic regression by damped Newton steps."""
    start, same = unmixed(True), np.eye(len(POLARITIES))
    weights = start.copy()
    for _ in range(STEPS):
        shares = mixed(inputs, weights)
        slope = np.einsum("ni,nk->ik", inputs, shares - same[polarities]) + PULL * (weights - start)
        spread = shares[:, :, None] * (same - shares[:, None, :])
        curvature = np.einsum("ni,nj,nkl->ikjl", inputs, inputs, spread).reshape(weights.size, -1)
        step = np.linalg.solve(curvature + PULL * np.eye(weights.size), slope.ravel())
        weights -= step.reshape(weights.shape) / max(1.0, np.abs(step).max())
    return weights
