import numpy as np
import pytest
from reference import network as twin
from reference.awkward import awkward_texts

import mcx
from mcx._ext.network import VERSIONS
from mcx._ext.tables import StringTable
from mcx._types import bounds_of
from mcx.statements.model import StatementModel
from mcx.statements.network import Network
from mcx.statements.splitting import spans_of
from mcx.text.pieces import PieceTable
from mcx.text.tokens import tokenize

NAMES = "[UNK] a b ab abc ##a ##b ##bc é ##é fan ##t the n't 😍 internationalisationinte ##rn . -".split()


def small_table(rng):
    vectors = rng.integers(-127, 128, (len(NAMES), 8), dtype=np.int8)
    return PieceTable(StringTable(NAMES), vectors, *np.ones((2, len(NAMES)), np.float32))


@pytest.mark.parametrize("seed", range(3))
def test_words_are_cut_as_by_the_twin(seed):
    rng = np.random.default_rng(seed)
    made_up = ["".join(rng.choice(list("abcé?"), rng.integers(1, 15))) for _ in range(300)]
    words = tokenize([*awkward_texts(seed), *made_up, "internationalisation" * 3]).folded[0]
    bounds, pieces = small_table(rng).cut(words)
    assert [each.tolist() for each in np.split(pieces, bounds[1:-1])] == [
        twin.word_pieces(word, NAMES) for word in words.tolist()
    ]


@pytest.mark.parametrize("pooled", [True, False])
@pytest.mark.parametrize("seed", range(6))
def test_every_version_of_the_kernel_gives_the_same_bits_and_equals_the_twin(seed, pooled):
    rng = np.random.default_rng(seed)
    table, words = (
        small_table(rng),
        ["".join(rng.choice(list("abé"), 1 + size % 6)) + "t" * size for size in range(19)],
    )
    network, marked = twin.random_network(rng, table, pooled), rng.random(len(words)) < 0.5
    spans = spans_of(bounds_of([1, 2, 3, 4, 5, 7, 40]))
    ids = rng.integers(len(words), size=spans[-1, 1], dtype=np.int32)
    run = network.span_logits if pooled else network.token_logits
    found = [
        run(network.word_codes(table, table.cut(StringTable(words)), marked, version), ids, spans, version)
        for version in range(len(VERSIONS))
    ]
    assert all(np.array_equal(each, found[0]) for each in found)

    pieces = [twin.word_pieces(word, NAMES) for word in words]
    codes = np.array(
        [twin.word_code(network, table.vectors, *each) for each in zip(pieces, marked, strict=True)]
    )
    expected = np.vstack([twin.logits(network, codes[ids[start:end]], pooled) for start, end in spans])
    # The kernel's tanh is a little out, which now and then tips a rounding.
    assert np.abs(found[0] - expected).max() < 0.1
    assert np.abs(found[0] - expected).mean() < 0.02 < expected.std(axis=0).min()


def test_the_bundled_judge_equals_the_twin():
    model = StatementModel.pretrained()
    text, names = "The courier left my parcel in the rainnstorm again.", model.pieces.names.tolist()
    words = tokenize([text.lower()]).sentences()[0]
    codes = [
        twin.word_code(model.judge, model.pieces.vectors, twin.word_pieces(word, names), False)
        for word in words
    ]
    expected = np.exp(twin.logits(model.judge, codes, pooled=True))
    np.testing.assert_allclose(
        model.read(tokenize([text])).probabilities, [expected / expected.sum()], atol=0.02
    )


@pytest.mark.parametrize("seed", range(20))
def test_a_stored_network_with_a_layer_of_the_wrong_shape_is_refused(seed):
    rng = np.random.default_rng(seed)
    table = small_table(rng)
    state = twin.random_network(rng, table, pooled=True).to_state()
    assert Network.from_state(state, table, 3, pooled=True).to_state().keys() == state.keys()
    name = rng.choice(list(state))
    state[name] = (
        np.delete(state[name], range(4), axis=rng.integers(state[name].ndim))
        if len(state[name]) > 4
        else state[name][:2]
    )
    with pytest.raises(mcx.ModelFileError):
        Network.from_state(state, table, 3, pooled=True)


def test_blocks_and_threads_change_no_judgement(monkeypatch):
    tokens = tokenize(
        [f"Kettle {number} leaks, but the lid is {'very ' * number}good." for number in range(20)]
    )
    whole = StatementModel.pretrained().read(tokens)
    monkeypatch.setattr("mcx.statements.network.BLOCK_SPANS", 3)
    parts = StatementModel.pretrained().read(tokens, n_jobs=3)
    assert np.array_equal(parts.spans, whole.spans)
    assert np.array_equal(parts.probabilities, whole.probabilities)
