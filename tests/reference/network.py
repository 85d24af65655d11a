"""Word pieces and the statements' network, in plain Python and NumPy."""

import numpy as np

from mcx._ext.pieces import LONGEST_PIECE, MAX_PIECES
from mcx.statements.network import Dense, Network


def word_pieces(word, names):
    """The numbers of a word's pieces, longest first; 0 if it has none."""
    found, at = [], 0
    while at < len(word) and len(found) < MAX_PIECES:
        parts = (word[at:end] for end in range(len(word), at, -1))
        fitting = (part for part in parts if len(part.encode(errors="surrogatepass")) <= LONGEST_PIECE)
        part = next((part for part in fitting if "##" * bool(at) + part in names), None)
        if part:
            found.append(names.index("##" * bool(at) + part))
        at += len(part) if part else 1
    return found or [0]


def rounded(activations):
    return np.floor(127 * activations + 0.5) / 127


def sigmoid(values):
    return 1 / (1 + np.exp(-values))


def dense(layer, inputs):
    return inputs @ layer.weights.T * layer.scales + layer.biases


def word_code(network, vectors, pieces, marked):
    means = [rounded(table[pieces].mean(axis=0) / 127) for table in (vectors, network.table)]
    values = np.concatenate([*means, np.full(4, float(marked))])
    for layer in network.encoder:
        values = rounded(np.tanh(dense(layer, values)))
    return values


def lstm(gates, recurrent):
    state = cell = np.zeros(recurrent.weights.shape[1])
    for row in gates:
        inward, forget, candidate, outward = np.split(row + dense(recurrent, state), 4)
        cell = sigmoid(forget) * cell + sigmoid(inward) * np.tanh(candidate)
        state = rounded(sigmoid(outward) * np.tanh(cell))
        yield state


def logits(network, codes, pooled):
    """The outputs for one run of word codes."""
    values = np.array(codes)
    for first in range(0, len(network.lstm), 3):
        inputs, forward, backward = network.lstm[first : first + 3]
        ahead, behind = np.hsplit(dense(inputs, values), 2)
        values = np.hstack([list(lstm(ahead, forward)), list(lstm(behind[::-1], backward))[::-1]])
    if pooled:
        values = np.append(values.max(axis=0), rounded(values.mean(axis=0)))
    for layer in network.head[:-1]:
        values = rounded(np.tanh(dense(layer, values)))
    return dense(network.head[-1], values)


def random_network(rng, pieces, pooled):
    """Its shapes vary, so that every tile of the kernels is used."""

    def layer(n_outputs, n_inputs):
        return Dense.quantised(
            rng.normal(size=(n_outputs, n_inputs)) * 2 / n_inputs**0.5, rng.normal(size=n_outputs)
        )

    table = rng.integers(-127, 128, (len(pieces.names), 4 * rng.integers(1, 4)), dtype=np.int8)
    hidden, width = 64 * rng.integers(1, 5, 2)
    encoder, levels = [layer(hidden, pieces.vectors.shape[1] + table.shape[1] + 4), layer(width, hidden)], []
    for size in 16 * rng.integers(1, 5, rng.integers(1, 3)):
        levels += [layer(8 * size, width), layer(4 * size, size), layer(4 * size, size)]
        width = 2 * size
    return Network(table, encoder, levels, [layer(64, width * (1 + pooled)), layer(3, 64)])
