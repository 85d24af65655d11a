"""Train the bundled network that rates a phrase as the name of a theme."""

from collections import Counter

import numpy as np
import torch
from judge import encoded, logits_of
from student import Shape, Student, equal_length_batches, places_of

from examples import Example, headed_statements, rated_phrases, split_of
from mcx._archive import bundled
from mcx._types import Array
from mcx.statements.network import Network
from mcx.text.pieces import PieceTable
from mcx.themes.naming import BEST_RATING

SHAPE = Shape(own=12, encoder=(128, 64), state=32, levels=1, head=(64, 1), pooled=True, dropout=0.1)
EPOCHS, BATCH, RATE = 14, 96, 6e-3


def train(table: PieceTable, rated: list[Example]) -> Network:
    torch.manual_seed(0)
    words, spans, _ = encoded(table, [each.text for each in rated])
    wanted = torch.tensor([float(each.labels) for each in rated])
    model, rng = Student(table, SHAPE), np.random.default_rng(0)

    def loss_of(rows: Array) -> torch.Tensor:
        return (model(words, places_of(spans[rows]))[:, 0] - wanted[rows]).square().sum() / BATCH

    rows = np.arange(len(rated))
    model.fit(
        [each for _ in range(EPOCHS) for each in equal_length_batches(spans, rows, BATCH, rng)], loss_of, RATE
    )
    return model.quantised()


if __name__ == "__main__":
    table, phrases = PieceTable.pretrained(), rated_phrases()
    test = [each for each in phrases if split_of(each.text.lower()) == "test"]
    # A heading that was used more than once is a good name, unless it has been rated.
    headings, rated = (
        Counter(each.labels for each in headed_statements()),
        {each.text.lower() for each in phrases},
    )
    good = [
        Example(text, str(BEST_RATING), "")
        for text, uses in headings.items()
        if uses > 1 and text not in rated
    ]
    network = train(table, [*(each for each in phrases if split_of(each.text.lower()) != "test"), *good])
    np.savez_compressed(bundled("namer").with_suffix(".npz"), **network.to_state())
    found = logits_of(network, table, test)[:, 0]
    print(
        f"Correlation on held-out phrases: {np.corrcoef(found, [float(each.labels) for each in test])[0, 1]:.2f}"
    )
