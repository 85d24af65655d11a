import pickle
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from mcx._ext.perfect import perfect_hash
from mcx._types import Coded, bounds_of
from mcx.crf.templates import Templates, string_keys
from mcx.crf.weights import Weights

PATTERNS = ["", "a", "a[-1]", "a[2]|b", "b|a", "a|b", "a[-2]|a[-1]|b[1]"]


def plain(templates, columns, bounds):
    """Each token's attributes as tuples."""
    rows = []
    for start, end in pairwise(bounds):
        for token in range(start, end):
            rows.append([])
            for pattern, parts in zip(templates.patterns, templates.parts, strict=True):
                values = [
                    ("before", at - start)
                    if at < start
                    else ("after", at - end)
                    if at >= end
                    else columns[name][at]
                    for name, at in ((name, token + offset) for name, offset in parts)
                ]
                if 0 not in values:
                    rows[-1].append((pattern, *values))
    return rows


def batch(seed, values):
    random = np.random.default_rng(seed)
    bounds = bounds_of(random.integers(0, 12, 60))
    return {name: random.integers(0, values, bounds[-1]).tolist() for name in "ab"}, bounds


def rows_of(sequences):
    return [sequences.attributes[start:end].tolist() for start, end in pairwise(sequences.indptr)]


@pytest.mark.parametrize("seed", range(6))
def test_attributes_equal_plain_tuples(seed):
    templates, numbers = Templates(PATTERNS), {}
    seen, unseen = batch(seed, 3 + 4 * seed), batch(seed + 50, 5 + 4 * seed)
    expected = [[numbers.setdefault(key, len(numbers)) for key in row] for row in plain(templates, *seen)]
    assert rows_of(templates.encode(*seen, grow=True)) == expected
    expected = [[numbers[key] for key in row if key in numbers] for row in plain(templates, *unseen)]
    for version in (
        templates,
        pickle.loads(pickle.dumps(templates)),
        Templates.from_state(templates.to_state()),
    ):
        assert rows_of(version.encode(*unseen)) == expected
    even = templates.subset(np.arange(0, len(templates), 2))
    assert rows_of(even.encode(*unseen)) == [[n // 2 for n in row if n % 2 == 0] for row in expected]


def test_bad_patterns_and_keys_are_refused():
    with pytest.raises(ValueError, match=r"cannot read the template 'a\[x\]'"):
        Templates(["a[x]"])
    with pytest.raises(ValueError, match="repeated"):
        Templates.from_state({"patterns": ["a"], "keys": np.array([5, 5], dtype=np.uint64)})


@pytest.mark.parametrize("n_labels", [3, 17, 41])
def test_scoring_coded_columns_at_once_equals_scoring_the_attributes_of_plain_ones(n_labels):
    random, templates = np.random.default_rng(n_labels), Templates([*PATTERNS, "b[-40]|a[70]"])
    templates.encode(*batch(0, 9), grow=True)
    weights = Weights.from_dense(
        random.normal(size=(len(templates), n_labels)), np.zeros((n_labels, n_labels))
    )
    columns, bounds = batch(1, 12)
    expected = weights.lattice(templates.encode(columns, bounds), exact=True).scores
    coded = columns | {"a": Coded(*np.unique(columns["a"], return_inverse=True))}
    np.testing.assert_allclose(templates.lattice(coded, bounds, weights).scores, expected, atol=1e-5)
    huge = replace(weights, values=weights.values * 2.0**200)  # beyond float32
    assert (templates.lattice(coded, bounds, huge).scores == expected * 2.0**200).all()


def test_learning_in_blocks_changes_no_number(monkeypatch):
    whole = rows_of(Templates(PATTERNS).encode(*batch(0, 9), grow=True))
    monkeypatch.setattr("mcx.crf.templates.GROWING_TOKENS", 64)
    assert rows_of(Templates(PATTERNS).encode(*batch(0, 9), grow=True)) == whole


@pytest.mark.parametrize(
    "spell", ["w{}".format, lambda i: str(1900 + i), lambda i: chr(0x4E00 + i), "{:07}".format, "x".__mul__]
)
def test_regular_vocabularies_of_any_size_are_found_again(spell):
    for size in [*range(1, 330), 1000, 4096]:
        column = {"a": string_keys([spell(i) for i in range(size + 20)])}
        templates = Templates(["a"])
        templates.encode({"a": column["a"][:size]}, bounds_of([size]), grow=True)
        assert templates.encode(column, bounds_of([size + 20])).attributes.tolist() == list(range(size))


@pytest.mark.parametrize("shift", [0, 8, 24, 40, 52])
def test_evenly_spaced_keys_have_a_perfect_hash(shift):
    for size in (0, 2, 77, 3000):
        _, entries, _ = perfect_hash(np.arange(1, size + 1, dtype=np.uint64) << shift)
        assert sorted(entries[entries != 2**64 - 1] % 2**32) == list(range(size))
    with pytest.raises(ValueError, match="repeated"):
        perfect_hash(np.array([5, 6, 5], np.uint64) << shift)
