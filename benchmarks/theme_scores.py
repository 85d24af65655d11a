"""Corpora with people's topic labels, and the scores of themes against them."""

import ast
import csv
import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score, normalized_mutual_info_score

# Settings were chosen on the first of each pair, and the second is reported.
SHORT_TEXTS = (("oposum tv", "banking77 train"), ("oposum vacuums", "oposum boots", "banking77 test"))
REVIEWS = (("roast hotels", "roast food"), ("app_topics", "roast courses", "roast phones"))
BANKING_TEXTS = 3080  # as many of the training split as the test split has
LARGEST_THEMES, LARGEST_LABELS = 25, 6


def short_texts(data: Path, name: str) -> tuple[list[str], list[str]]:
    """Texts that have one topic, and its name."""
    corpus, part = name.split()
    if corpus == "oposum":
        rows = _json_lines(data / f"oposum/{part}.jsonl")
        pairs = [(row["text"], row["topics"][0]) for row in rows if len(row["topics"]) == 1]
    else:
        with open(data / f"banking77/{part}.csv", encoding="utf-8", newline="") as file:
            pairs = [(row["text"], row["category"].replace("_", " ")) for row in csv.DictReader(file)]
        pairs = [pairs[row] for row in np.random.default_rng(0).permutation(len(pairs))[:BANKING_TEXTS]]
    return [text for text, _ in pairs], [label for _, label in pairs]


def reviews(data: Path, name: str) -> tuple[list[str], list[set[str]]]:
    """Distinct reviews and their reasons: an app review's topics, or the categories that a review criticises."""
    if name == "app_topics":
        found = {
            row["text"]: set(row["topics"]) - {"other"}
            for row in _json_lines(data / "app_topics/reviews.jsonl")
        }
        return list(found), list(found.values())
    texts, opinions = roast(data, name)
    return texts, [{category for _, category, side, _ in own if side == "negative"} for own in opinions]


def roast(data: Path, name: str) -> tuple[list[str], list[list[tuple]]]:
    """Distinct reviews, and their opinions as (target, category, polarity, expression)."""
    paths = sorted(data.glob(f"{name.replace(' ', '/')}/*.txt"))
    lines = (line for path in paths for line in path.read_text(encoding="utf-8").strip().split("\n"))
    found = {
        text: ast.literal_eval(opinions) for text, _, opinions in (line.partition("####") for line in lines)
    }
    return list(found), list(found.values())


def nmi(labels: Sequence[str], predicted: Sequence) -> float:
    """The texts with no theme count as one more cluster."""
    return 100 * normalized_mutual_info_score(labels, list(map(str, predicted)))


def frame_f1(labels: Sequence[str], predicted: Sequence) -> float:
    return 100 * f1_score(labels, list(map(str, predicted)), labels=sorted(set(labels)), average="macro")


def reason_f1(reasons: list[set[str]], themes: Sequence[Sequence[int]]) -> float:
    """Give each of the largest themes the commonest reason among its reviews, and join those that share one.

    `themes` holds each one's rows. The result is the mean F1 of the largest reasons.
    """
    claimed: dict[str, set[int]] = {}
    for rows in sorted(themes, key=len, reverse=True)[:LARGEST_THEMES]:
        for reason, _ in Counter(reason for row in rows for reason in sorted(reasons[row])).most_common(1):
            claimed.setdefault(reason, set()).update(rows)
    scores = []
    for reason, size in Counter(reason for each in reasons for reason in sorted(each)).most_common(
        LARGEST_LABELS
    ):
        found = claimed.get(reason, set())
        scores.append(2 * sum(reason in reasons[row] for row in found) / (len(found) + size))
    return 100 * float(np.mean(scores))


def recurring(analyzers: Sequence, texts: list[str]) -> int:
    """How many of one analyser's ten largest problems are among another's, by the reviews that they share."""
    first, second = (
        [set(theme.rows("complaint")) for theme in each.analyze(texts).themes().ranked("complaint")[:10]]
        for each in analyzers
    )
    return sum(
        any(2 * len(one & other) / (len(one) + len(other)) >= 0.5 for other in second) for one in first
    )


def _json_lines(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]
