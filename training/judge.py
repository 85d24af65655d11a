"""Train the bundled network that judges statements: ``python training/judge.py [--trial] [--onward]``.

It learns from the labelled statements, and from the teacher's answers on many more. A trial run leaves out
TRIAL_DOMAINS, and writes its network to the work folder.

The teacher takes hours. With ``--onward`` it is asked about fewer statements, and the present network learns on, which
is the quicker way to take in new labels. If there is no network yet, one is first trained on the labels alone.
"""

import hashlib
import json
import random
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from corpora import DOMAINS, FEEDBACK, TRIAL_DOMAINS, letters, usable, work_folder
from scipy.optimize import minimize_scalar
from scipy.special import softmax
from student import Shape, Student, Words, equal_length_batches, places_of

from examples import LETTERS, Example, drills, examples, label_masks, split_of
from mcx._archive import bundled, bundled_arrays
from mcx._types import Array, owners_of
from mcx.statements.corrections import features
from mcx.statements.network import Dense, Network
from mcx.statements.splitting import spans_of, split
from mcx.text.pieces import PieceTable
from mcx.text.respelling import respelled
from mcx.text.tokens import tokenize

SHAPE = Shape(own=28, encoder=(256, 64), state=64, levels=2, head=(128, len(LETTERS)), pooled=True, dropout=0)
BATCH = 192
LONGEST = 40  # tokens; the teacher's time is better spent on shorter statements
CHUNK = 10_000  # texts whose answers are kept in one file
# What a review's stars add to the teacher's logit of each of LETTERS.
LEANING = {"negative": [0.5, 0.5, 0, -0.5, -0.5, 0, 0], "positive": [-0.5, -0.5, 0, 0.5, 0.5, 0, 0]}
WORD_PATTERNS = ("{}", "It is {}.", "very {}", "The staff were {}", "The room was {}.", "so {}")
AMOUNTS = """low high long short no zero more less few many too~many too~much not~enough lack~of lots~of heavy slow fast
    huge big large small tiny frequent constant limited cheap"""
WORDING = Path(__file__).parents[1] / "tests/statements/wording.json"  # a test, which no probe may give away


class Schedule(NamedTuple):
    epochs: int
    labelled_repeats: int  # in each epoch
    rate: float


AFRESH, ONWARD, LABELS_ALONE = Schedule(12, 2, 5e-3), Schedule(5, 1, 3e-3), Schedule(6, 1, 5e-3)
ONWARD_STATEMENTS = 90_000  # besides the probes


class Unlabelled(NamedTuple):
    text: str
    polarity: str | None  # of its review
    domain: str


def statements_of(domain: str, table: PieceTable, splitter: Network) -> list[Unlabelled]:
    """The distinct statements of the reviews that are not set aside."""
    chosen = [review for row, review in usable(domain) if split_of((domain, row)) == "train"]
    tokens = respelled(tokenize([review.text for review in chosen]))
    spans = split(splitter, table, tokens, table.cut(tokens.folded[0]))
    spans = spans[np.diff(spans)[:, 0] <= LONGEST]
    places = zip(
        owners_of(tokens.text_bounds)[spans[:, 0]],
        tokens.starts[spans[:, 0]],
        tokens.ends[spans[:, 1] - 1],
        strict=True,
    )
    found = (Unlabelled(chosen[at].text[start:end], chosen[at].polarity, domain) for at, start, end in places)
    return list({letters(each.text) or each.text: each for each in found}.values())


def probes(table: PieceTable, statements: list[Unlabelled], rng: random.Random) -> Iterator[Unlabelled]:
    """Short made-up statements that draw out what the teacher knows of single words."""
    words = [name for name in table.names.tolist() if name.isalpha() and len(name) > 2]
    adjective = re.compile(
        r"\w+(y|ous|ful|less|ive|ble|ant|ent|al|ic|ish|ed|ing|ate|some)|(un|in|dis|over|non)\w+"
    )
    for word in words:
        if adjective.fullmatch(word):
            yield from (
                Unlabelled(pattern.format(word), None, "probe") for pattern in rng.sample(WORD_PATTERNS, 2)
            )
    amounts = [amount.replace("~", " ") for amount in AMOUNTS.split()]
    measured = re.compile(rf"\b(?:{'|'.join(amounts)}) ([a-z]{{3,}})\b(?= ?[,.!]|$)")
    for noun in sorted({noun for each in statements for noun in measured.findall(each.text.lower())}):
        yield from (Unlabelled(f"{amount} {noun}", None, "probe") for amount in rng.sample(amounts, 8))


def unlabelled(table: PieceTable) -> list[Unlabelled]:
    splitter, rng = Network.from_state(bundled_arrays("splitter"), table, 1, pooled=False), random.Random(0)
    pool = []
    for domain in DOMAINS:
        found = statements_of(domain, table, splitter)
        # Most reviews praise, and complaints are the more varied, so the happy reviews are the ones cut short.
        found.sort(key=lambda each: rng.random() * (3 if each.polarity == "positive" else 1))
        pool += found[: 36_000 if domain == "travel" else 60_000 if domain in FEEDBACK else 8_000]
    pool += probes(table, [each for each in pool if each.domain not in TRIAL_DOMAINS], rng)
    rng.shuffle(pool)
    tested = {letters(text) for pairs in json.loads(WORDING.read_bytes()).values() for text, _ in pairs}
    return [each for each in pool if letters(each.text) not in tested]


def taught(texts: list[str]) -> Array:
    """The teacher's logits. It is asked once, and its answers are kept."""
    parts = []
    for first in range(0, len(texts), CHUNK):
        chunk = texts[first : first + CHUNK]
        path = work_folder() / f"answers-{hashlib.sha256(repr(chunk).encode()).hexdigest()[:16]}.npy"
        if not path.exists():
            from teacher import teacher_logits

            np.save(path, teacher_logits(chunk))
        parts.append(np.load(path))
    return np.concatenate(parts).astype(np.float32)


def encoded(table: PieceTable, texts: list[str]) -> tuple[Words, Array, Array]:
    """The words of the texts, each text's span of tokens, and whether that ends in a mark that could be left off."""
    tokens = respelled(tokenize(texts))
    folded, folded_of = tokens.folded
    words, spans = (
        Words(table.cut(folded), np.zeros(len(folded), bool), folded_of[tokens.ids]),
        spans_of(tokens.text_bounds),
    )
    closed = np.isin(words.ids[spans[:, 1] - 1], folded.find([".", "!"])) & (np.diff(spans)[:, 0] > 1)
    return words, spans, closed


def train(
    table: PieceTable,
    labelled: list[Example],
    pool: list[Unlabelled],
    logits: Array,
    schedule: Schedule,
    start: Network | None = None,
) -> Network:
    torch.manual_seed(0)
    # A label that admits several classes shares itself out as the student sees fit.
    masks = torch.from_numpy(label_masks(labelled))
    leanings = np.reshape([LEANING.get(each.polarity, [0] * len(LETTERS)) for each in pool], logits.shape)
    soft = torch.from_numpy(logits + leanings).float().softmax(1)
    words, whole, closed = encoded(table, [each.text for each in (*labelled, *pool)])
    model, rng = Student(table, SHAPE), np.random.default_rng(0)
    if start:
        model.start_from(start)
    # Each text has two rows: as it is, and without its closing mark.
    spans = np.concatenate([whole, whole - np.outer(closed, [0, 1])])

    def loss_of(rows: Array) -> torch.Tensor:
        logs, texts = model(words, places_of(spans[rows])).log_softmax(1), rows % len(whole)
        known = texts < len(labelled)
        hard = logs[known].masked_fill(~masks[texts[known]], -torch.inf).logsumexp(1)
        return -(hard.sum() + (soft[texts[~known] - len(labelled)] * logs[~known]).sum()) / BATCH

    batches = []
    for _ in range(schedule.epochs):
        repeated = np.tile(np.arange(len(labelled)), schedule.labelled_repeats)
        texts = np.append(repeated, len(labelled) + np.arange(len(pool)))
        texts = texts[np.diff(whole[texts])[:, 0] > 0]
        batches += equal_length_batches(
            spans, texts + len(whole) * (rng.random(len(texts)) < 0.35), BATCH, rng
        )
    model.fit(batches, loss_of, schedule.rate)
    return model.quantised()


def logits_of(network: Network, table: PieceTable, chosen: list[Example] | list[Unlabelled]) -> Array:
    words, spans, _ = encoded(table, [each.text for each in chosen])
    return network.span_logits(network.word_codes(table, words.pieces), words.ids, spans)


def calibrated(network: Network, table: PieceTable, dev: list[Example]) -> Network:
    """Temperature scaling, folded into the last layer."""
    logits, masks = logits_of(network, table, dev), label_masks(dev)
    factor = minimize_scalar(
        lambda factor: -np.log((softmax(factor * logits, axis=1) * masks).sum(axis=1)).mean(), bounds=(0.3, 2)
    ).x.astype(np.float32)
    *hidden, last = network.head
    head = [*hidden, Dense(last.weights, factor * last.scales, factor * last.biases)]
    return Network(network.table, network.encoder, network.lstm, head)


def moments(network: Network, table: PieceTable, chosen: list[Example]) -> Array:
    """What `mcx.statements.learning` needs to know of ordinary statements."""
    tokens = respelled(tokenize([each.text for each in chosen]))
    spans = spans_of(tokens.text_bounds)
    rows = features(table, network, tokens, spans[np.diff(spans)[:, 0] > 0]).astype(np.float64)
    return (rows.T @ rows / len(rows)).astype(np.float32)


def main(left_out: tuple[str, ...], onward: bool) -> None:
    table = PieceTable.pretrained()
    path = work_folder() / "trial-judge.npz" if left_out else bundled("judge").with_suffix(".npz")
    labelled, dev = (
        [each for each in examples(name) + drills(name) if each.domain not in left_out]
        for name in ("train", "dev")
    )
    pool, start = unlabelled(table), None
    if onward:
        real = [each for each in pool if each.domain != "probe"]
        pool = [each for each in pool if each.domain == "probe"] + real[:ONWARD_STATEMENTS]
        if path.exists():
            start = Network.from_state(dict(np.load(path)), table, len(LETTERS), pooled=True)
        else:
            start = train(table, labelled, [], np.zeros((0, len(LETTERS))), LABELS_ALONE)
    known = {letters(each.text) for each in labelled}  # a label overrules the teacher
    kept = [
        row
        for row, each in enumerate(pool)
        if each.domain not in left_out and letters(each.text) not in known
    ]
    logits, schedule = taught([each.text for each in pool]), ONWARD if onward else AFRESH
    network = train(table, labelled, [pool[row] for row in kept], logits[kept], schedule, start)
    network = calibrated(network, table, dev)
    np.savez(path, **network.to_state(), moments=moments(network, table, labelled))


if __name__ == "__main__":
    main(TRIAL_DOMAINS if "--trial" in sys.argv else (), "--onward" in sys.argv)
