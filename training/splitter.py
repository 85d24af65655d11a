"""Train the bundled network that cuts sentences into statements.

It learns from sentences whose cuts are labelled, and from real sentences joined as careless writers join them.
"""

import csv
import random
import re
from collections.abc import Iterator
from itertools import accumulate, pairwise

import numpy as np
import torch
from corpora import DOMAINS, TRIAL_DOMAINS, reviews, usable
from student import Shape, Student, Words, equal_length_batches, places_of

from examples import FOLDER, examples, split_of
from mcx._archive import bundled
from mcx._types import Array, owners_of
from mcx.statements.network import Network
from mcx.statements.splitting import cased_words, spans_of, split
from mcx.text.pieces import PieceTable
from mcx.text.respelling import respelled
from mcx.text.tokens import Tokens, tokenize

SHAPE = Shape(own=28, encoder=(128, 64), state=32, levels=1, head=(1,), pooled=False, dropout=0.15)
JOINED = 260_000  # sentences
BATCH = 96
JOINTS = {
    " ": 5,
    ", ": 3,
    ", and ": 1,
    " and ": 1,
    " but ": 1,
    ", but ": 1,
    " - ": 0.4,
    "; ": 0.3,
    "...": 0.3,
}
# After these a real sentence may well hold a cut, so the joined sentences teach nothing there.
DOUBTFUL_AFTER = ", ; : - -- — – . .. ... ) / *".split()
DOUBTFUL_BEFORE = "and but however yet though although so plus also except while whereas or & (".split()

Parts = list[str]  # a sentence as its statements, each with the space that follows it


def labelled(wanted: str) -> Iterator[Parts]:
    with open(FOLDER / "cuts.tsv", encoding="utf-8", newline="") as file:
        for domain, row, start, end, cuts in list(csv.reader(file, delimiter="\t"))[1:]:
            if split_of((domain, int(row))) == wanted and domain not in TRIAL_DOMAINS:
                text = reviews(domain)[int(row)].text
                yield [text[a:b] for a, b in pairwise(map(int, [start, *cuts.split(), end]))]
    for line in (FOLDER / "written-cuts.txt").read_text(encoding="utf-8").splitlines():
        if split_of(line) == wanted:
            yield line.split("| ")


def careless(parts: Parts) -> Parts:
    return [re.sub(r"[,;:.!?]+(?=\s|$)", "", part).lower() for part in parts]


def joined(rng: random.Random) -> Iterator[Parts]:
    """Runs of one to three consecutive sentences of a review, or of written statements."""
    groups = []
    for domain in (domain for domain in DOMAINS if domain not in TRIAL_DOMAINS):
        texts = [review.text for row, review in usable(domain) if split_of((domain, row)) == "train"]
        groups += [re.split(r"(?<=[.!?])\s+|\s*\n\s*", text) for text in texts[:8000]]
    written = [example.text for example in examples("train") if example.domain.startswith("written")]
    terse = [text for text in written if len(text.split()) <= 4]
    groups += [rng.sample(source, 3) for source in (written, terse) for _ in range(len(groups) // 10)]
    for _ in range(JOINED):
        group = rng.choice(groups)
        first = rng.randrange(len(group))
        run = [each.strip(" .!-*•") for each in group[first : first + rng.choice((1, 2, 2, 3))]]
        if all(each[:1].isalpha() and len(each.split()) <= 22 for each in run):
            parts = run[:1]
            for sentence in run[1:]:
                (joint,) = rng.choices(list(JOINTS), list(JOINTS.values()))
                before, conjunction = re.fullmatch(r"(\W+)(.*)", joint).groups()
                parts[-1] += before
                keeps_case = sentence[:2] in ("I ", "I'") or (joint == " " and rng.random() < 0.3)
                parts.append(conjunction + (sentence if keeps_case else sentence[0].lower() + sentence[1:]))
            parts[-1] += rng.choice(("", "."))
            yield [part.lower() for part in parts] if rng.random() < 0.2 else parts


def with_cuts(sentences: list[Parts]) -> tuple[Tokens, Array]:
    """The tokens, and whether a statement other than the first starts at each."""
    tokens = respelled(tokenize(["".join(parts) for parts in sentences]))
    places = [
        (text, start) for text, parts in enumerate(sentences) for start in accumulate(map(len, parts[:-1]))
    ]
    limit = tokens.ends.max() + 1
    return tokens, np.isin(
        owners_of(tokens.text_bounds) * limit + tokens.starts, np.array(places) @ [limit, 1]
    )


def train(table: PieceTable) -> Network:
    torch.manual_seed(0)
    rng, sure = np.random.default_rng(0), list(labelled("train"))
    sure += [*map(careless, sure)]
    tokens, cuts = with_cuts([*sure, *joined(random.Random(0))])
    folded, folded_of = tokens.folded
    words = Words(*cased_words(tokens, table.cut(folded)), tokens.ids)
    lower = folded_of[tokens.ids]
    doubtful = np.roll(np.isin(lower, folded.find(DOUBTFUL_AFTER)), 1) | np.isin(
        lower, folded.find(DOUBTFUL_BEFORE)
    )
    doubtful[: tokens.text_bounds[len(sure)]] = False
    counted = torch.from_numpy(cuts | ~doubtful).float()
    spans, wanted, model = spans_of(tokens.text_bounds), torch.from_numpy(cuts).float(), Student(table, SHAPE)

    def loss_of(rows: Array) -> torch.Tensor:
        places = places_of(spans[rows])
        total = torch.nn.functional.binary_cross_entropy_with_logits(
            model(words, places)[..., 0], wanted[places], counted[places], reduction="sum"
        )
        return total / BATCH

    usable_rows = np.flatnonzero(np.diff(spans)[:, 0] > 1)
    labelled_rows, joined_rows = usable_rows[usable_rows < len(sure)], usable_rows[usable_rows >= len(sure)]
    # Joined sentences have far more cuts than real ones, so the second stage has few of them.
    for epochs, n_joined, rate in ((4, len(joined_rows), 8e-3), (5, len(labelled_rows), 2e-3)):
        chosen = (
            np.append(np.tile(labelled_rows, 2), rng.permutation(joined_rows)[:n_joined])
            for _ in range(epochs)
        )
        model.fit(
            [rows for each in chosen for rows in equal_length_batches(spans, each, BATCH, rng)], loss_of, rate
        )
    return model.quantised()


def scores(network: Network, table: PieceTable, sentences: list[Parts]) -> tuple[float, float]:
    """The precision and recall of the cuts inside sentences."""
    tokens, cuts = with_cuts(sentences)
    starts = split(network, table, tokens, table.cut(tokens.folded[0]))[:, 0]
    owners = owners_of(tokens.text_bounds)[starts]
    found = starts[1:][owners[1:] == owners[:-1]]
    return cuts[found].mean(), cuts[found].sum() / cuts.sum()


if __name__ == "__main__":
    table = PieceTable.pretrained()
    network = train(table)
    np.savez(bundled("splitter").with_suffix(".npz"), **network.to_state())
    for name in ("dev", "test"):
        for style, version in (("as written", list), ("careless", careless)):
            precision, recall = scores(network, table, [*map(version, labelled(name))])
            print(f"{name}, {style}: precision {precision:.1%}, recall {recall:.1%}")
