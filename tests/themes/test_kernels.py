from dataclasses import replace

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array

from mcx._ext.network import VERSIONS, linear
from mcx._ext.pieces import weighted_sums
from mcx._ext.tables import StringTable
from mcx.statements.network import Dense
from mcx.text.tokens import tokenize
from mcx.themes import clustering
from mcx.themes.geometry import cosines, sums, unit
from mcx.themes.items import Items
from mcx.themes.keywords import Keywords
from mcx.themes.words import Lexicon, refiner_inputs


@pytest.mark.parametrize("seed", range(5))
def test_sums_equal_a_matrix_product(seed):
    rng = np.random.default_rng(seed)
    members, weights = csr_array(rng.random((30, 17)) < 0.15), rng.random(17, np.float32)
    table = rng.integers(-127, 128, (17, rng.integers(1, 40)), dtype=np.int8)
    expected = members.toarray() @ (table * weights[:, None])
    np.testing.assert_allclose(sums(members, table, weights), expected, atol=1e-3)
    np.testing.assert_allclose(
        weighted_sums(members.indptr.astype(np.int64), members.indices, weights, table), expected, atol=1e-3
    )


@pytest.mark.parametrize("seed", range(5))
def test_cosines_equal_a_matrix_product_in_any_batch(seed):
    rng = np.random.default_rng(seed)
    rows, others = (unit(rng.normal(size=(rng.integers(1, 1500), 192))) for _ in range(2))
    found = cosines(rows, others)
    np.testing.assert_allclose(found, rows @ others.T, atol=0.01)
    assert np.array_equal(cosines(rows[-1:], others), found[-1:])
    layer, inputs = (
        Dense.quantised(others, np.zeros(len(others))).packed(),
        rng.integers(1, 256, (7, 192), np.uint8),
    )
    assert len({linear(inputs, layer, version).tobytes() for version in range(len(VERSIONS))}) == 1


@pytest.mark.parametrize("seed", range(3))
def test_clusters_are_found_among_noise(seed):
    rng = np.random.default_rng(seed)
    centres, labels = unit(rng.normal(size=(5, 192))), np.repeat(np.arange(5), [400, 200, 100, 40, 20])
    members = unit(centres[labels] + 0.8 * unit(rng.normal(size=(len(labels), 192))))
    natural = clustering.natural_prototypes(np.vstack([members, unit(rng.normal(size=(1000, 192)))]))
    for found in (natural, clustering.counted_prototypes(members, 5)):
        themes = clustering.nearest(cosines(members, found), clustering.NEAR)
        assert len(found) == len(set(themes)) == len(set(zip(themes, labels, strict=True))) == 5


@pytest.mark.parametrize("method", ["average", "complete"])
@pytest.mark.parametrize("seed", range(3))
def test_linkage_equals_scipys(method, seed):
    rng = np.random.default_rng(seed)
    vectors = unit(rng.normal(size=(6, 32))[rng.integers(6, size=25)] + 0.5 * rng.normal(size=(25, 32)))
    expected = fcluster(linkage(vectors, method, "cosine"), 0.5, "distance")
    found = clustering.linked(vectors, 0.5, method)
    assert 1 < len(set(found)) == len(set(expected)) == len(set(zip(found, expected, strict=True))) < 25


def test_the_refiner_equals_plain_layers():
    lexicon, names = Lexicon.pretrained(), StringTable("crashes refund the zorvex 12 😍 ¬".split())
    plain, refined = replace(lexicon, refiner=None).describe(names), lexicon.describe(names)
    hidden, output = lexicon.refiner.layers
    states = np.tanh(refiner_inputs(plain) @ hidden.weights.T * hidden.scales + hidden.biases)
    changes = states @ output.weights.T * output.scales + output.biases
    np.testing.assert_allclose(refined.directions, unit(plain.directions + changes[:, 1:]), atol=0.01)
    np.testing.assert_allclose(refined.weights, plain.weights * np.exp(changes[:, 0]), rtol=0.05)


def test_keywords_ignore_case_endings_and_punctuation_but_not_an_items_end():
    keywords = Keywords(["work-life balance", "shift", "balance sheet"], np.array([0, 1, 1]))
    texts = ["No Work/Life BALANCE", "long shifts, work life", "balance", "sheet", "", "shifty"]
    assert keywords.find(Items.of_texts(tokenize(texts)), 2).tolist() == [[1, 0], [0, 1], *[[0, 0]] * 4]
