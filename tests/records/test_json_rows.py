"""The compiled JSON pieces against the standard library."""

import json

import numpy as np
import pytest

from mcx._ext import rows
from mcx._types import bounds_of
from mcx.records.json_rows import encoded_json


@pytest.mark.parametrize("seed", range(5))
def test_rows_equal_what_json_writes(seed):
    rng = np.random.default_rng(seed)
    codes = np.concatenate(
        [np.arange(0xC0), [0x2027, 0x2028, 0x2029, 0xD7FF, 0xD800, 0xDFFF, 0x1F600, 0x10FFFF]]
    )
    codes = rng.permutation(np.repeat(codes, 2)).astype(np.int32)
    spans = np.sort(rng.integers(0, len(codes) + 1, (40, 2)))
    whole = np.append([0, 2**63 - 1], rng.integers(0, 10 ** rng.integers(1, 12, 38)))
    real = np.append([1.0, 0.0, 1e-5, -2.2250738585072014e-308], rng.random(36))
    picks, nulls, bounds = rng.integers(-1, 2, 40), rng.random(40) < 0.2, bounds_of([0, 1, 30, 0, 9])

    fields = (
        rows.quoted(codes, spans),
        rows.integers(whole),
        rows.floats(real),
        rows.chosen([b"1", b"22"], picks),
    )
    items = rows.joined(
        b"[", fields[0], *(part for field in fields[1:] for part in (b", ", field)), b"]", nulls=nulls
    )
    plain = [
        None if null else ["".join(map(chr, codes[slice(*span)])), int(number), float(share), [1, 22][pick]]
        for span, number, share, pick, null in zip(spans, whole, real, picks, nulls, strict=True)
    ]
    expected = [
        encoded_json(json.dumps(list(part), ensure_ascii=False))
        for part in map(plain.__getitem__, map(slice, bounds, bounds[1:]))
    ]
    assert rows.listed(items, bounds).tobytes() == b"".join(expected)
    assert rows.listed(items, bounds).tolist() == [each.decode() for each in expected]


def test_shares_are_spelt_as_repr_spells_them():
    rng, powers = np.random.default_rng(0), 2.0 ** -np.arange(10)
    tied = (
        rng.integers(0, 2**18, 5000) / 2**18
    )  # their exact decimals end in a 5, just where the digits run out
    edges = (powers, np.nextafter(powers, 0), np.nextafter(powers, 1))
    shares = np.concatenate([rng.random(5000), rng.random(500).round(3), tied, *edges])
    assert rows.floats(shares).tolist() == [*map(repr, shares.tolist())]


@pytest.mark.parametrize(
    "call",
    [
        lambda: rows.quoted(np.zeros(3, np.int32), np.array([[1, 4]])),
        lambda: rows.chosen([b"a"], np.array([1])),
        lambda: rows.listed(rows.integers(np.arange(2)), np.array([0, 3])),
        lambda: rows.joined(rows.integers(np.arange(2)), rows.integers(np.arange(3))),
    ],
)
def test_places_beyond_the_data_are_refused(call):
    with pytest.raises((IndexError, ValueError)):
        call()
