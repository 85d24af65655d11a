import pickle
from itertools import pairwise

import numpy as np
import pytest

from mcx._types import bounds_of
from mcx.crf.templates import Templates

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
        Templates._from_state(templates._state()),
    ):
        assert rows_of(version.encode(*unseen)) == expected
    even = templates.subset(np.arange(0, len(templates), 2))
    assert rows_of(even.encode(*unseen)) == [[n // 2 for n in row if n % 2 == 0] for row in expected]


def test_bad_patterns_and_keys_are_refused():
    with pytest.raises(ValueError, match=r"cannot read the template 'a\[x\]'"):
        Templates(["a[x]"])
    with pytest.raises(ValueError, match="repeated"):
        Templates._from_state({"patterns": ["a"], "keys": np.array([5, 5], dtype=np.uint64)})
