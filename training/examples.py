"""Labelled statements: those in ``labels/``, and DynaSent's sentences."""

import csv
import zlib
from collections.abc import Container, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from corpora import data_folder, letters, reviews

from mcx.datasets import read_dynasent

FOLDER = Path(__file__).parent / "labels"
LETTERS = "CcRPpON"  # the guide's labels, in the order of the network's outputs
OF_POLARITY = {"negative": "Cc", "positive": "Pp", "neutral": "ORN"}
DYNASENT = ("round01-yelp-dev", "round02-dynabench-dev", "round02-dynabench-test")  # round 1's test is scored


class Example(NamedTuple):
    text: str
    labels: str  # the letters that may be right: one, unless only its polarity is known
    domain: str

    @property
    def polarity(self) -> str:
        return next(polarity for polarity, own in OF_POLARITY.items() if self.labels[0] in own)


def split_of(key: object) -> str:
    """Set a tenth aside as "test" and a twentieth as "dev", by a hash. The rest is "train"."""
    place = zlib.crc32(repr(key).encode()) % 20
    return "test" if place < 2 else "dev" if place == 2 else "train"


def examples(split: str, without: Container[str] = ()) -> list[Example]:
    """`without` holds the `letters` of reviews to leave out."""
    return [*_from_corpora(split, without), *_written("written", split), *_dynasent(split)]


def drills(split: str) -> list[Example]:
    """Many short examples of hard wording. The teacher knows such wording already, so only the student needs them."""
    return list(_written("drills", split))


def label_masks(chosen: list[Example]) -> np.ndarray:
    """For each example and each of LETTERS, whether it may be right."""
    return np.array([[letter in example.labels for letter in LETTERS] for example in chosen])


def _from_corpora(split: str, without: Container[str]) -> Iterator[Example]:
    with open(FOLDER / "statements.tsv", encoding="utf-8", newline="") as file:
        for domain, row, start, end, label in list(csv.reader(file, delimiter="\t"))[1:]:
            review = reviews(domain)[int(row)].text  # it stays in one split
            if label in LETTERS and split_of((domain, int(row))) == split and letters(review) not in without:
                yield Example(review[int(start) : int(end)], label, domain)


def _written(folder: str, split: str) -> Iterator[Example]:
    for path in sorted(FOLDER.glob(f"{folder}/*.txt")):
        for line in path.read_text(encoding="utf-8").splitlines():
            label, _, text = line.partition(" ")
            if split_of(text.lower()) == split:
                yield Example(text, label, f"{folder}-{path.stem}")


def _dynasent(split: str) -> Iterator[Example]:
    for name in DYNASENT:
        for text, polarity in zip(
            *read_dynasent(data_folder() / f"dynasent/dynasent-v1.1-{name}.jsonl"), strict=True
        ):
            # DynaSent has a test of its own, so both parts that are set aside serve development.
            if split == ("train" if split_of(text) == "train" else "dev"):
                yield Example(text, OF_POLARITY[polarity], f"dynasent-{name[:7]}")


def headed_statements() -> list[Example]:
    """Statements, each with its heading in place of a label."""
    return list(_placed("headings.tsv"))


def rated_phrases() -> list[Example]:
    """Phrases, each with its rating as a theme's name in place of a label."""
    return list(_placed("phrases.tsv"))


def _placed(name: str) -> Iterator[Example]:
    """The text is named by its place. In the domain "written", the row is the hash of a written statement."""
    written = {zlib.crc32(each.text.encode()): each.text for each in _written("written", "train")}
    with open(FOLDER / name, encoding="utf-8", newline="") as file:
        for domain, row, start, end, label in list(csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE))[
            1:
        ]:
            text = written[int(row)] if domain == "written" else reviews(domain)[int(row)].text
            yield Example(text[int(start) : int(end)], label, domain)
