"""The corpora that may train a bundled model, read from the folder in MCX_DATA."""

import csv
import gzip
import json
import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from mcx.datasets import read_opinions
from mcx.experiments.targets_benchmark import letters

FEEDBACK = ("apps", "employers", "games", "medicines", "restaurants", "services", "travel")
AMAZON = ("book", "electronics", "fashion", "grocery", "home", "pet", "toy")
ROAST = ("courses", "food", "hotels", "phones")
DOMAINS = (
    *FEEDBACK,
    *(f"amazon-{name}" for name in AMAZON),
    *(f"roast-{name}" for name in ROAST),
    "banking",
    "mams",
)
TRIAL_DOMAINS = ("games", "medicines")  # a trial run leaves these out, to be scored on them


class Review(NamedTuple):
    text: str
    polarity: str | None = None  # from its stars or its side of the form; None if it has neither


def data_folder() -> Path:
    return Path(os.environ["MCX_DATA"])


def work_folder() -> Path:
    """Where the recipes keep the teachers' answers and other results that take long to get."""
    folder = Path(os.environ.get("MCX_WORK", Path(__file__).parents[1] / "build/training"))
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@cache
def reviews(domain: str) -> list[Review]:
    """Every text of one of DOMAINS, in the file's order, so that a row's number identifies it."""
    family, _, name = domain.partition("-")
    if family == "amazon":
        rows = (line.partition("####") for line in _lines(f"amazon_stars/{name}.txt"))
        return [Review(text.strip(), _polarity(float(stars))) for stars, _, text in rows]
    if family == "roast":
        return [Review(rejoined(line.partition("####")[0])) for line in _lines(f"roast/{name}/train.txt")]
    if family == "banking":
        with open(data_folder() / "banking77/train.csv", encoding="utf-8", newline="") as file:
            return [Review(row["text"]) for row in csv.DictReader(file)]
    if family == "mams":
        return [Review(text) for text in read_opinions(data_folder() / "mams/train.xml").texts]
    with gzip.open(data_folder() / f"feedback/{domain}.jsonl.gz", "rt", encoding="utf-8") as file:
        return [_feedback(json.loads(line)) for line in file]


def usable(domain: str) -> Iterator[tuple[int, Review]]:
    """The reviews that may be trained on, after their row numbers: no copy, and none that a benchmark scores."""
    seen = set(_scored_texts())
    for row, review in enumerate(reviews(domain)):
        if (key := letters(review.text)) not in seen:
            seen.add(key)
            yield row, review


@cache
def _scored_texts() -> frozenset[str]:
    data = data_folder()
    scored = [*data.glob("dmaste/*/dev.txt"), *data.glob("dmaste/*/test.txt")]
    texts = [text for path in scored for text in read_opinions(path).texts]
    texts += [json.loads(line)["text"] for line in _lines("app_topics/reviews.jsonl")]
    return frozenset(map(letters, texts))


def _lines(name: str) -> list[str]:
    return [line for line in (data_folder() / name).read_text(encoding="utf-8").split("\n") if line.strip()]


def _feedback(record: dict) -> Review:
    side = record["side"]
    polarity = {"pro": "positive", "con": "negative"}[side] if side else _polarity(record["stars"])
    return Review(record["text"], polarity)


def _polarity(stars: float) -> str:
    return "negative" if stars <= 2 else "positive" if stars >= 4 else "neutral"


def rejoined(text: str) -> str:
    """Close up the apostrophes that ROAST's tokeniser set apart."""
    return re.sub(r"(?<=\w) ['’] (?=(?:s|t|m|d|re|ve|ll)\b)", "'", text)
