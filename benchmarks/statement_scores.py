"""The accuracy of statements, from what `mcx.analyze` shows a user."""

import gzip
import json
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score

from mcx._types import KINDS, StatementTable, owners_of
from mcx.datasets import read_dynasent, read_opinions
from mcx.statements.model import StatementModel
from mcx.text.tokens import tokenize

SIGNS = {"negative": -1, "positive": 1}
LONGEST = 60  # words of a review that is judged as one complaint or one piece of praise


def statements(model: StatementModel, texts: list[str]) -> StatementTable:
    return model.read(tokenize(texts)).table()


def leanings(model: StatementModel, texts: list[str]) -> np.ndarray:
    """Each text's praise less its complaints and requests, by their confidence; 0 if it has none."""
    table = statements(model, texts)
    signs = np.array([{"praise": 1, "other": 0}.get(kind, -1) for kind in KINDS])[table.kinds]
    return np.sign(np.bincount(owners_of(table.bounds), signs * table.confidences, len(texts)))


def balanced_accuracy(signs: np.ndarray, predicted: np.ndarray) -> float:
    """A text with no leaning counts as half right, as a coin would be."""
    right = np.where(predicted == 0, 0.5, predicted == signs)
    return 100 * float(np.mean([right[signs == sign].mean() for sign in (-1, 1)]))


def opener(data: Path, split: str) -> tuple[list[str], np.ndarray]:
    """The sentences whose opinions all agree."""
    texts, opinions = read_opinions(data / f"opener_en/{split}.json")
    found = [(text, {each.polarity for each in marked}) for text, marked in zip(texts, opinions, strict=True)]
    return _signed([(text, *labels) for text, labels in found if len(labels) == 1])


def dynasent(data: Path, split: str) -> tuple[list[str], np.ndarray]:
    return _signed(
        zip(*read_dynasent(data / f"dynasent/dynasent-v1.1-round01-yelp-{split}.jsonl"), strict=True)
    )


def feedback(data: Path, domain: str) -> tuple[list[str], np.ndarray]:
    """The short reviews with a yes-or-no verdict, or with 1, 2 or 5 stars."""
    labels = {"con": "negative", "pro": "positive", 1: "negative", 2: "negative", 5: "positive"}
    with gzip.open(data / f"feedback/{domain}.jsonl.gz", "rt", encoding="utf-8") as file:
        rows = [row for row in map(json.loads, file) if len(row["text"].split()) <= LONGEST]
    return _signed((row["text"], labels.get(row["side"] or row["stars"])) for row in rows)


def minibar_f1(model: StatementModel, data: Path, rows: slice) -> dict[str, float]:
    """The F1 of finding the reviews that report a problem, and those with a request; the mean of both apps."""
    scores: dict[str, list[float]] = {"complaint": [], "request": []}
    for path in sorted(data.glob("minibar/*.jsonl")):
        reviews = [json.loads(line) for line in path.read_bytes().splitlines()][rows]
        table = statements(model, [review["text"] for review in reviews])
        for kind, field in (("complaint", "problem"), ("request", "request")):
            holders = owners_of(table.bounds)[(table.kinds == KINDS.index(kind)) & ~table.general]
            scores[kind].append(
                f1_score([review[field] for review in reviews], np.isin(range(len(reviews)), holders))
            )
    return {kind: 100 * float(np.mean(each)) for kind, each in scores.items()}


def _signed(pairs) -> tuple[list[str], np.ndarray]:
    texts, signs = zip(*((text, SIGNS[label]) for text, label in pairs if label in SIGNS), strict=True)
    return list(texts), np.array(signs)
