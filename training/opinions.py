"""The marked texts that the bundled extractor learns from, in one convention.

It is DMASTE's: a target has no article and is no pronoun, and an expression holds its negation and intensifier.
"""

import ast
import csv
import re
import warnings
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from corpora import ROAST, data_folder, rejoined, reviews

from examples import FOLDER, split_of
from mcx import DataWarning, Opinion, Span
from mcx.datasets import read_opinions
from mcx.datasets.opinions import MarkedTexts
from mcx.experiments.targets_benchmark import letters
from mcx.text.tokens import tokenize

SIGNS = {"+": "positive", "-": "negative", "0": "neutral"}
LONGEST_EXPRESSION = 4  # words, in ROAST. Its longer ones are whole clauses
_OPENING = re.compile(r"(?:(?:the|an?|this|that|these|those|our|my|your|their|its) )+(?=\w)", re.IGNORECASE)
_COPULA = re.compile(r"(?:(?:is|are|was|were|an?|the) )+(?=\w)", re.IGNORECASE)
_PRONOUN = re.compile(r"it|they|them|this|that|he|she|everything|all", re.IGNORECASE)


class Marked(NamedTuple):
    """An opinion with no expression says only how its target is judged, and teaches only that."""

    text: str
    opinions: list[Opinion]
    source: str  # the corpus
    domain: str
    review: str  # the `letters` of the review that the text is from
    known_to_network: bool  # whether the statements' network may have learned from that review


def as_corpus(marked: list[Marked]) -> MarkedTexts:
    """For scoring: without the mere mentions."""
    stated = [[opinion for opinion in each.opinions if opinion.expression] for each in marked]
    return MarkedTexts([each.text for each in marked], stated)


def dmaste(split: str) -> Iterator[Marked]:
    for path in sorted(data_folder().glob(f"dmaste/*/{split}.txt")):
        for text, opinions in _read(path):
            yield Marked(text, opinions, "dmaste", path.parent.name, letters(text), False)


def mams() -> Iterator[Marked]:
    for row, (text, opinions) in enumerate(_read(data_folder() / "mams/train.xml")):
        yield Marked(text, opinions, "mams", "mams", letters(text), split_of(("mams", row)) == "train")


def snippext() -> Iterator[Marked]:
    """It has no pairs. The reader pairs each target with its nearest expression, which is safe with few of them."""
    for split in ("train", "dev"):
        for text, opinions in _read(data_folder() / f"snippext/{split}.txt"):
            targets = {opinion.target for opinion in opinions} - {None}
            if len(targets) == 1:
                opinions = [opinion._replace(target=next(iter(targets))) for opinion in opinions]
            if all(opinion.expression and (opinion.target or not targets) for opinion in opinions):
                yield Marked(text, _conventional(text, opinions), "snippext", "hotels", letters(text), False)


def roast(name: str, split: str) -> Iterator[Marked]:
    """The sentences whose opinions all have a short expression, and a target that stands once in the same sentence.

    ROAST gives strings, and often names a target from another sentence. A review that stands in two splits is
    given only in the later one.
    """
    splits = ("train", "dev", "test")
    seen = {
        letters(text) for later in splits[splits.index(split) + 1 :] for text, _ in _roast_rows(name, later)
    }
    for row, (text, quadruples) in enumerate(_roast_rows(name, split)):
        if (key := letters(text)) not in seen:
            seen.add(key)
            known = split == "train" and split_of((f"roast-{name}", row)) == "train"
            for sentence, opinions in _aligned(text, quadruples):
                yield Marked(sentence, opinions, "roast", f"roast-{name}", key, known)


def model_labelled() -> Iterator[Marked]:
    """The sentences of ``labels/opinions.tsv``, and the made-up ones of ``labels/written-opinions.txt``."""
    with open(FOLDER / "opinions.tsv", encoding="utf-8", newline="") as file:
        for domain, row, start, end, marks in list(csv.reader(file, delimiter="\t"))[1:]:
            review, known = reviews(domain)[int(row)].text, split_of((domain, int(row))) == "train"
            yield Marked(
                review[int(start) : int(end)], _opinions(marks), "labelled", domain, letters(review), known
            )
    for line in (FOLDER / "written-opinions.txt").read_text(encoding="utf-8").splitlines():
        text, marks = line.split("\t")
        yield Marked(text, _opinions(marks), "written", "written", letters(text), False)


def training_texts(dmaste_splits: tuple[str, ...] = ("train", "dev")) -> list[Marked]:
    scored = {each.review for name in ROAST for split in ("dev", "test") for each in roast(name, split)}
    marked = [each for split in dmaste_splits for each in dmaste(split)]
    marked += [
        *mams(),
        *snippext(),
        *(each for name in ROAST for each in roast(name, "train")),
        *model_labelled(),
    ]
    return [each for each in marked if each.review not in scored]


def _opinions(marks: str) -> list[Opinion]:
    """Each is ``target,expression,sign``, where a span is ``start-end`` or empty."""

    def span(mark: str) -> Span | None:
        return Span(*map(int, mark.split("-"))) if mark else None

    parts = (each.split(",") for each in marks.split())
    return [Opinion(span(target), span(expression), SIGNS[sign]) for target, expression, sign in parts]


def _read(path: object) -> Iterator[tuple[str, list[Opinion]]]:
    with warnings.catch_warnings(action="ignore", category=DataWarning):  # each corpus has a few wrong spans
        return zip(*read_opinions(path), strict=True)


def _conventional(text: str, opinions: list[Opinion]) -> list[Opinion]:
    def without(pattern: re.Pattern, span: Span | None) -> Span | None:
        return Span(match.end(), span.end) if span and (match := pattern.match(text, *span)) else span

    mended = []
    for target, expression, polarity, _ in opinions:
        target = None if target and _PRONOUN.fullmatch(text, *target) else without(_OPENING, target)
        article = expression and re.match("an? (bit|little|lot) ", text[slice(*expression)], re.IGNORECASE)
        mended.append(Opinion(target, expression if article else without(_COPULA, expression), polarity))
    return mended


def _roast_rows(name: str, split: str) -> Iterator[tuple[str, list[list[str]]]]:
    for line in (data_folder() / f"roast/{name}/{split}.txt").read_text(encoding="utf-8").split("\n"):
        if line.strip():
            text, _, quadruples = line.partition("####")
            yield rejoined(text), ast.literal_eval(quadruples)


def _aligned(text: str, quadruples: list[list[str]]) -> Iterator[tuple[str, list[Opinion]]]:
    tokens = tokenize([text])
    sentences = [
        text[start:end].strip()
        for start, end in pairwise([*tokens.starts[tokens.sentence_bounds[:-1]], None])
    ]
    placed: list[tuple[int, Opinion | None]] = []  # None makes its sentence doubtful
    for target, _, polarity, expression in quadruples:
        places = [(at, span) for at, sentence in enumerate(sentences) for span in _find(expression, sentence)]
        for at, span in places:
            targets = _find(target, sentences[at])
            sound = len(places) == len(targets) == 1 and len(expression.split()) <= LONGEST_EXPRESSION
            apart = sound and (targets[0].end <= span.start or span.end <= targets[0].start)
            placed.append(
                (at, Opinion(targets[0], span, polarity) if apart and polarity in SIGNS.values() else None)
            )
    for at, own in groupby(sorted(placed, key=lambda each: each[0]), key=lambda each: each[0]):
        if None not in (opinions := list(dict.fromkeys(opinion for _, opinion in own))):
            yield sentences[at], _conventional(sentences[at], opinions)


def _find(words: str, sentence: str) -> list[Span]:
    pattern = rf"(?<!\w){re.escape(rejoined(words.strip()))}(?!\w)"
    return [Span(*match.span()) for match in re.finditer(pattern, sentence) if match[0]]
