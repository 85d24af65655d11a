import random
from itertools import pairwise

import pytest

from mcx.analysis import sample as sample_module
from mcx.analysis.batches import in_batches
from mcx.analysis.sample import Sample


def sample_of(texts, first_row=0, seed=0):
    return Sample(in_batches(zip(texts), first_row), seed)


@pytest.mark.parametrize("characters", [3000, 10**9])
def test_the_sample_does_not_depend_on_the_partitions(monkeypatch, characters):
    monkeypatch.setattr(sample_module, "SAMPLE_TEXTS", 100)
    monkeypatch.setattr(sample_module, "SAMPLE_CHARACTERS", characters)
    rng = random.Random(0)
    texts = [rng.choice([None, " ", f"{n} ", f"{n} " * 50]) for n in range(9000)]
    whole = sample_of(texts).texts()
    assert len(whole) == 100 or characters <= sum(map(len, whole)) < characters + 250
    for _ in range(5):
        cuts = [0, *sorted(rng.choices(range(9000), k=6)), 9000]
        parts = [sample_of(texts[start:stop], start) for start, stop in pairwise(cuts)]
        rng.shuffle(parts)
        assert Sample.merged(Sample.merged(*parts[:3]), *parts[3:]).texts() == whole


def test_the_sample_is_even_ordered_and_seeded():
    texts = list(map(str, range(50_000)))
    rows = list(map(int, sample_of(texts).texts()))
    assert rows == sorted(set(rows))
    assert len(rows) == 10_000
    assert all(1850 < sum(row // 10_000 == fifth for row in rows) < 2150 for fifth in range(5))
    assert len(set(rows) & set(map(int, sample_of(texts, seed=1).texts()))) < 2200


def test_a_small_input_is_its_own_sample():
    assert sample_of(["b", None, "a", "", "b"]).texts() == ["b", "a", "b"]
