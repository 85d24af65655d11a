"""Train the bundled layers that refine a word's vector and weight, so that statements of one trouble lie together.

The loss is contrastive. Within a batch from one domain, a statement should be near those with a like heading, and
near that heading itself.
"""

import numpy as np
import torch
from torch import nn
from torch.nn.functional import cross_entropy, embedding_bag, normalize

from examples import headed_statements
from mcx._archive import bundled
from mcx._types import Array, items_in
from mcx.statements.network import Dense
from mcx.text.pieces import PieceTable
from mcx.text.tokens import tokenize
from mcx.themes.items import Items
from mcx.themes.words import Lexicon, Refiner, refiner_inputs

EPOCHS, BATCH, RATE = 6, 400, 4e-3
HIDDEN = 256
INPUT_GAIN = 2.3
OUTPUT_GAINS = 0.5, 0.05  # for the weight's logarithm, and for the direction
SHARPNESS = 10  # the inverse temperature


class Texts:
    """Texts as bags of unrefined words."""

    def __init__(self, texts: list[str], lexicon: Lexicon) -> None:
        items = Items.of_texts(tokenize(texts))
        words, self.presence = lexicon.describe(items.tokens.folded[0]), items.presence()
        self.directions, self.weights, self.inputs = map(
            torch.from_numpy, (words.directions, words.weights, refiner_inputs(words))
        )

    def vectors(self, rows: Array, model: nn.Module | None = None) -> torch.Tensor:
        starts = self.presence.indptr
        places, bounds = items_in(starts[rows], np.diff(starts)[rows])
        used, local = torch.from_numpy(self.presence.indices[places]).long().unique(return_inverse=True)
        directions, weights = self.directions[used], self.weights[used, None]
        if model:
            changes = model(INPUT_GAIN * self.inputs[used])
            weights = weights * (OUTPUT_GAINS[0] * changes[:, :1]).exp()
            directions = normalize(directions + OUTPUT_GAINS[1] * changes[:, 1:])
        return normalize(
            embedding_bag(local, directions * weights, torch.from_numpy(bounds[:-1]), mode="sum")
        )


def train(lexicon: Lexicon) -> Refiner:
    torch.manual_seed(0)
    texts, labels, domains = map(np.array, zip(*headed_statements(), strict=True))
    statements, headings = (Texts(each.tolist(), lexicon) for each in (texts, labels))
    first, last = (
        nn.Linear(statements.inputs.shape[1], HIDDEN),
        nn.Linear(HIDDEN, 1 + statements.directions.shape[1]),
    )
    model, rng = nn.Sequential(nn.Dropout(0.1), first, nn.Tanh(), last), np.random.default_rng(0)
    batches = [
        rows
        for own in EPOCHS * [np.flatnonzero(domains == domain) for domain in np.unique(domains)]
        for rows in np.array_split(rng.permutation(own), max(1, len(own) // BATCH))
    ]
    optimiser = torch.optim.AdamW(model.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, len(batches), pct_start=0.1)
    for rows in (batches[at] for at in rng.permutation(len(batches))):
        vectors, plain = statements.vectors(rows, model), headings.vectors(rows)
        alike, centred = SHARPNESS * plain @ plain.T, normalize(vectors - vectors.mean(0))
        itself = 99 * torch.eye(len(rows))
        loss = cross_entropy(SHARPNESS * centred @ centred.T - itself, (alike - itself).softmax(1))
        loss += (
            cross_entropy(SHARPNESS * vectors @ headings.vectors(rows, model).T, (2 * alike).softmax(1)) / 2
        )
        (loss - (vectors * plain).sum(1).mean()).backward()
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
    model.requires_grad_(False)
    gains = np.repeat(OUTPUT_GAINS, [1, last.out_features - 1])
    return Refiner(
        Dense.quantised(INPUT_GAIN * first.weight.numpy(), first.bias.numpy()),
        Dense.quantised(gains[:, None] * last.weight.numpy(), gains * last.bias.numpy()),
    )


if __name__ == "__main__":
    unrefined = Lexicon(
        PieceTable.pretrained(), np.load(bundled("word-kinds").with_suffix(".npz"))["kinds"], None
    )
    np.savez(bundled("refiner").with_suffix(".npz"), **train(unrefined).to_state())
