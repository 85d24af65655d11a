"""The small network in PyTorch, for training. `Student.quantised` gives the one that mcx runs."""

import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn.functional import dropout, embedding_bag

from mcx._types import Array
from mcx.statements.network import FLAG_COLUMNS, STEPS, Dense, Network
from mcx.text.pieces import PieceTable, WordPieces

HIDDEN_ROWS = 0.15
INPUT_GAIN = 3.0  # the tables' components are about a quarter in size


class Shape(NamedTuple):
    own: int  # the width of the network's own table
    encoder: tuple[int, ...]
    state: int  # of each direction
    levels: int
    head: tuple[int, ...]
    pooled: bool
    dropout: float


class Words(NamedTuple):
    """The distinct words of the training texts, and the one at each token."""

    pieces: WordPieces
    marked: Array
    ids: Array


class Student(nn.Module):
    def __init__(self, table: PieceTable, shape: Shape) -> None:
        super().__init__()
        self.shape, self.shared = shape, torch.from_numpy(table.vectors / np.float32(STEPS))
        self.own = nn.Parameter(torch.zeros(len(self.shared), shape.own))
        self.encoder = _layers(self.shared.shape[1] + shape.own + FLAG_COLUMNS, *shape.encoder)
        self.lstm = nn.ModuleList(
            nn.LSTM(2 * shape.state if level else shape.encoder[-1], shape.state, bidirectional=True)
            for level in range(shape.levels)
        )
        self.head = _layers(shape.state * (4 if shape.pooled else 2), *shape.head)

    def forward(self, words: Words, places: Array) -> torch.Tensor:
        """The logits for runs of one length. `places` has a row of token numbers for each."""
        distinct, local = np.unique(words.ids[places.T], return_inverse=True)
        bounds, pieces = map(torch.from_numpy, words.pieces.take(distinct))
        shared, own = (embedding_bag(pieces.long(), each, bounds[:-1]) for each in (self.shared, self.own))
        # Hiding a word's own row teaches the network to manage with the shared one, as it must for new words.
        own = own * (torch.rand(len(own), 1) >= self.training * HIDDEN_ROWS)
        flags = torch.from_numpy(words.marked[distinct]).float()[:, None].expand(-1, FLAG_COLUMNS)
        values = INPUT_GAIN * torch.cat([shared, own, flags], 1)
        for layer in self.encoder:
            values = layer(self._dropped(values)).tanh()
        values = nn.functional.embedding(torch.from_numpy(local), values)
        for level in self.lstm:
            values = level(self._dropped(values))[0]
        values = (
            torch.cat([values.amax(0), values.mean(0)], 1) if self.shape.pooled else values.transpose(0, 1)
        )
        for layer in self.head[:-1]:
            values = layer(self._dropped(values)).tanh()
        return self.head[-1](values)

    def fit(self, batches: list[Array], loss_of: Callable[[Array], torch.Tensor], rate: float) -> None:
        """Take one step for each batch, with a learning rate that rises to `rate` and falls away."""
        layers = [weights for name, weights in self.named_parameters() if name != "own"]
        optimiser = torch.optim.AdamW(
            [{"params": layers}, {"params": [self.own]}], weight_decay=0.03, fused=True
        )
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, len(batches), pct_start=0.06)
        recent = []
        self.train()
        for step, batch in enumerate(batches, 1):
            loss = loss_of(batch)
            loss.backward()
            nn.utils.clip_grad_norm_(layers, 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
            recent.append(loss.item())
            if step % 500 == 0:
                print(f"step {step} of {len(batches)}: loss {np.mean(recent[-500:]):.4f}", file=sys.stderr)
        self.eval()

    @torch.no_grad()
    def quantised(self) -> Network:
        def dense(weights: torch.Tensor, biases: torch.Tensor) -> Dense:
            return Dense.quantised(weights.numpy(), biases.numpy())

        encoder = [
            dense(each.weight * (1 if at else INPUT_GAIN), each.bias) for at, each in enumerate(self.encoder)
        ]
        lstm = []
        for level in self.lstm:
            inputs, states, input_biases, state_biases = zip(*level.all_weights, strict=True)  # by direction
            lstm += [dense(torch.cat(inputs), torch.cat(input_biases)), *map(dense, states, state_biases)]
        table = (STEPS * self.own).round().clip(-STEPS, STEPS).to(torch.int8).numpy()
        return Network(table, encoder, lstm, [dense(each.weight, each.bias) for each in self.head])

    @torch.no_grad()
    def start_from(self, network: Network) -> None:
        """The reverse of `quantised`."""

        def copy(
            layer: Dense, weights: list[torch.Tensor], biases: list[torch.Tensor], gain: float = 1
        ) -> None:
            for tensors, values in (
                (weights, layer.weights * layer.scales[:, None] / gain),
                (biases, layer.biases),
            ):
                for tensor, part in zip(tensors, np.split(values, len(tensors)), strict=True):
                    tensor.copy_(torch.from_numpy(part))

        self.own.copy_(torch.from_numpy(network.table / STEPS))
        pairs = zip([*network.encoder, *network.head], [*self.encoder, *self.head], strict=True)
        for at, (layer, each) in enumerate(pairs):
            copy(layer, [each.weight], [each.bias], 1 if at else INPUT_GAIN)
        for at, level in enumerate(self.lstm):
            inputs, states, input_biases, state_biases = zip(*level.all_weights, strict=True)
            copy(network.lstm[3 * at], inputs, input_biases)
            for direction in range(2):
                copy(network.lstm[3 * at + 1 + direction], [states[direction]], [state_biases[direction]])

    def _dropped(self, values: torch.Tensor) -> torch.Tensor:
        return dropout(values, self.shape.dropout, self.training)


def equal_length_batches(spans: Array, chosen: Array, size: int, rng: np.random.Generator) -> list[Array]:
    """Deal the `chosen` rows of `spans` into batches of at most `size`, in random order. None needs padding."""

    def batches() -> Iterator[Array]:
        lengths = np.diff(spans[chosen])[:, 0]
        for length in np.unique(lengths):
            rows = rng.permutation(chosen[lengths == length])
            yield from np.array_split(rows, -(-len(rows) // size))

    found = list(batches())
    return [found[index] for index in rng.permutation(len(found))]


def places_of(spans: Array) -> Array:
    """The tokens of spans of one length, a row for each."""
    return spans[:, :1] + np.arange(spans[0, 1] - spans[0, 0])


def _layers(*widths: int) -> nn.ModuleList:
    return nn.ModuleList(map(nn.Linear, widths[:-1], widths[1:]))
