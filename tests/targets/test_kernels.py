import re
from itertools import pairwise, product

import numpy as np
import pytest
from reference.awkward import awkward_texts

import mcx
from mcx._ext import paths, surroundings
from mcx._kernels.simd import MAX_LANES
from mcx._types import bounds_of
from mcx.crf.lattice import Lattice
from mcx.targets.spans import likely_spans, widened, without_overlaps


def brute_force(scores, transitions):
    """The probability of every span, by listing all labellings. Labels are O, then BIES, then bies."""
    masses, total = {}, 0
    for labels in product(range(scores.shape[1]), repeat=len(scores)):
        written = "".join("OBIESbies"[label] for label in labels)
        if re.fullmatch("(O|BI*E|S|bi*e|s)*", written):
            mass = np.exp(
                scores[range(len(scores)), labels].sum() + transitions[labels[:-1], labels[1:]].sum()
            )
            total += mass
            found = [(*match.span(), match[0].islower()) for match in re.finditer("BI*E|S|bi*e|s", written)]
            for span in found or [None]:
                masses[span] = masses.get(span, 0) + mass
    return {span: mass / total for span, mass in masses.items()}


@pytest.mark.parametrize("seed", range(6))
def test_likely_spans_equal_brute_force(seed):
    random, width = np.random.default_rng(seed), (5, 9)[seed % 2]
    bounds = bounds_of([2, 1, 4])
    scores, transitions = random.normal(0, 1.5, (7, width)), random.normal(0, 1, (width, width))
    likely = likely_spans(Lattice(np.append(scores, np.zeros(MAX_LANES)), transitions, bounds), 0.02)
    expected, covered = {}, np.zeros((7, width // 4))
    for sequence, start in enumerate(bounds[:-1]):
        spans = brute_force(scores[start : bounds[sequence + 1]], transitions)
        assert likely.empty[sequence] == pytest.approx(spans.pop(None), rel=1e-4)
        for (first, last, kind), probability in spans.items():
            covered[start + first : start + last, int(kind)] += probability
            if probability >= 0.02:
                expected[start + first, start + last, kind] = probability
    found = {(*span, kind): p for span, kind, p in zip(*likely[:3], strict=True)}
    assert found == pytest.approx(expected, rel=1e-4)
    np.testing.assert_allclose(likely.covered, covered, rtol=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_choosing_spans_is_greedy(seed):
    random = np.random.default_rng(seed)
    starts, scores = random.integers(0, 30, 20), random.random(20)
    spans, chosen = np.stack([starts, starts + random.integers(1, 5, 20)], axis=1), []
    for row in np.argsort(-scores):
        if all(spans[row, 1] <= start or end <= spans[row, 0] for start, end in spans[chosen]):
            chosen.append(row)
    assert without_overlaps(spans, scores).tolist() == sorted(chosen)


def plain_path(heads, relations, token, start, end, anchor):
    """The relations up from the token and up from the anchor, until they meet; None if that is over 4 arcs."""

    def ancestors(node):
        return [] if node < 0 else [node, *ancestors(heads[node])]

    rising, falling = ancestors(token), ancestors(anchor)
    for up, node in enumerate(rising):
        down = 0 if start <= node < end else falling.index(node) if node in falling else None
        if down is not None and up + down <= 4:
            return tuple(relations[n] for n in rising[:up]), tuple(relations[n] for n in falling[:down])
    return None


@pytest.mark.parametrize("seed", range(3))
def test_relative_columns_tell_apart_what_plain_descriptions_do(seed):
    syntax = mcx.Parser.pretrained().parse(awkward_texts(seed, count=60, longest=60))
    bounds, heads = syntax.tokens.sentence_bounds, syntax.heads
    starts = np.random.default_rng(seed).integers(bounds[:-1], bounds[1:])
    expressions = np.stack([starts, np.minimum(starts + 1 + starts % 3, bounds[1:])], axis=1)
    windows, words = widened(expressions, 8, bounds), syntax.tokens.ids.astype(np.uint64)
    tags, relations = np.asarray(syntax.tags.keys()), np.asarray(syntax.relations.keys())
    kinds = 1 << syntax.tags.ids.astype(np.int64) % 3
    rows, anchors = paths.relate(expressions, windows, words, tags, relations, heads, kinds)
    columns = dict(zip(paths.COLUMNS, rows, strict=True))

    plain = []
    for (start, end), window, anchor in zip(expressions, windows, anchors.tolist(), strict=True):
        for token in range(*window):
            left = token < start
            assert start <= anchor < end
            assert not start <= heads[anchor] < end
            between = range(token + 1, start) if left else range(end, token)
            described = {
                "distance": (left, min(len(between), 5) + (len(between) >= 8)),
                "between_tags": (left, *tags[between]) if len(between) <= 5 else None,
                "between_kinds": (left, frozenset(kinds[between])),
                "path": plain_path(heads, relations, token, start, end, anchor),
            }
            plain.append(dict.fromkeys(described, "within") if start <= token < end else described)
    for name in plain[0]:
        pairs = {(row[name], value) for row, value in zip(plain, columns[name], strict=True)}
        assert len(pairs) == len({a for a, _ in pairs}) == len({b for _, b in pairs}), name


def test_more_likely_spans_than_tokens_are_all_listed():
    likely = likely_spans(Lattice(np.zeros(3 * 9 + MAX_LANES), np.zeros((9, 9)), bounds_of([3])), 0.01)
    assert len(likely.spans) == len(brute_force(np.zeros((3, 9)), np.zeros((9, 9)))) - 1 == 12


@pytest.mark.parametrize("seed", range(3))
def test_surroundings_equal_plain_descriptions(seed):
    syntax, random = (
        mcx.Parser.pretrained().parse(awkward_texts(seed, count=60, longest=60)),
        np.random.default_rng(seed),
    )
    bounds, heads = syntax.tokens.sentence_bounds, syntax.heads
    relations, as_subject = random.integers(2, 1000, (2, len(heads)), np.uint64)
    roles = random.integers(0, 4, len(heads), np.uint8)
    strengths = random.choice(np.arange(4, dtype=np.uint8), len(heads), p=[0.6, 0.25, 0.1, 0.05])
    plain = []
    for start, end in pairwise(bounds):
        strong = [t for t in range(start, end) if strengths[t] >= surroundings.STRONG]
        for token in range(start, end):
            children = [t for t in range(start, end) if heads[t] == token]
            before = min((min(token - t, 4) for t in strong if t < token), default=0)
            after = min((min(t - token, 5) for t in strong if t > token), default=0)
            plain.append(
                {
                    "reach": 1 if heads[token] < 0 else np.clip(heads[token] - token, -3, 3) + 5,
                    "children": 1
                    + 2 * sum(relations[t] for t in children if roles[t] & surroundings.CONTENT),
                    "child_polarity": [1, *(relations[t] for t in children if t in strong)][-1],
                    "subject": [1, *(as_subject[t] for t in children if roles[t] & surroundings.IS_SUBJECT)][
                        -1
                    ],
                    "nearest": 1 + 6 * before + after,
                    "mood": 1 + strengths[start:end].max(),
                }
            )
    rows = np.vstack(
        [
            surroundings.in_tree(heads, relations, roles, strengths, as_subject),
            surroundings.in_sentence(bounds, strengths),
        ]
    )
    names = surroundings.TREE_COLUMNS + surroundings.SENTENCE_COLUMNS
    assert [dict(zip(names, row, strict=True)) for row in rows.T.tolist()] == plain
