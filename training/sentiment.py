"""Train the terms of the bundled sentiment model. `blend.py` then weighs them against the statements."""

from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from corpora import DOMAINS, data_folder, letters, usable

from examples import examples as labelled_examples
from examples import split_of
from mcx import SentimentClassifier
from mcx._archive import bundled
from mcx._types import Array
from mcx.datasets.opinions import read_opinions
from mcx.sentiment.adaptive import AdaptiveModel
from mcx.sentiment.inputs import encode, encode_labels
from mcx.sentiment.languages import find_language
from mcx.sentiment.linear import Linear
from mcx.sentiment.source import Source, fit_source
from mcx.sentiment.terms import LocalCorpus
from mcx.text.tokens import tokenize

OPPOSITE = {"negative": "positive", "positive": "negative"}
NEGATIONS = ("not {}", "not {} at all", "it is n't {}", "not too {}", "never {}", "was not {} .")
FEWEST_USES = 3
MOST_REPEATS = 10
EMOJI_REPEATS = 4
EMOJI = {  # model-labelled, since the corpora hold none
    "positive": "😀 😁 😃 😄 😊 ☺ ☺️ 🙂 😍 🥰 😘 😎 😋 🤩 🤗 "
    "👍 👌 👏 🙌 💯 🎉 ❤ ❤️ ♥ ♥️ 💕 💖 💙 💜 💚 :) :-) :D <3",
    "negative": "😞 😟 😠 😡 🤬 😤 😢 😭 😩 😫 😖 😣 😒 😔 😕 🙁 ☹ ☹️ 🙄 🤢 🤮 👎 💔 💩 🤦 ❌ :( :-(",
}
LONGEST_TERM = 3
SOLVER_STEPS = 25
KEPT_TERMS = 250_000
KEPT_BITS = 8

Example = tuple[str, str, str]  # text, label, domain


def reviews(without: Container[str]) -> Iterator[Example]:
    """Reviews with stars or a side, less those on which the blend is fitted."""
    for domain in DOMAINS:
        for row, (text, polarity) in usable(domain):
            if polarity in OPPOSITE and split_of((domain, row)) != "dev" and letters(text) not in without:
                yield text, polarity, domain


def statements(without: Container[str]) -> Iterator[Example]:
    for example in labelled_examples("train", without):
        if example.polarity in OPPOSITE:
            yield (
                example.text,
                example.polarity,
                example.domain if "dynasent" in example.domain else "statement",
            )


def fragments(data: Path, without: Container[str]) -> Iterator[Example]:
    """Opinion expressions, and the sentences whose opinions all agree. They teach the model short texts."""
    for path in sorted(data.glob("dmaste/*/train.txt")):
        for text, opinions in zip(*read_opinions(path), strict=True):
            if letters(text) in without:
                continue
            marked = [(opinion.expression, opinion.polarity) for opinion in opinions if opinion.expression]
            yield from (
                (text[slice(*span)], label, "expression") for span, label in marked if label in OPPOSITE
            )
            tokens = tokenize([text])
            for start, end in pairwise([*tokens.starts[tokens.sentence_bounds[:-1]], len(text)]):
                labels = {label for span, label in marked if start <= span.start < end}
                if len(labels) == 1 and (label := labels.pop()) in OPPOSITE:
                    yield text[start:end], label, "sentence"


def negations(examples: list[Example]) -> Iterator[Example]:
    """Negate each one-word expression of clear polarity.

    Reviews use "not" mostly to complain, and hold too few negated complaints to teach that those are praise.
    """
    uses = Counter(
        (text.lower(), label) for text, label, domain in examples if domain == "expression" and text.isalpha()
    )
    for (word, label), count in sorted(uses.items()):
        if count >= FEWEST_USES and count > 4 * uses[word, OPPOSITE[label]]:
            for pattern in NEGATIONS * min(count // FEWEST_USES, MOST_REPEATS):
                yield pattern.format(word), OPPOSITE[label], "negation"


def emoji() -> Iterator[Example]:
    for label, faces in EMOJI.items():
        for face in faces.split() * EMOJI_REPEATS:
            yield from (
                (pattern.format(face), label, "emoji") for pattern in ("{}", "{0} {0}", "this one {}")
            )


def rounded(values: Array) -> Array:
    """Drop low bits, so that the file compresses."""
    fractions, exponents = np.frexp(values)
    return np.ldexp(np.round(fractions * 2**KEPT_BITS) / 2**KEPT_BITS, exponents).astype(np.float32)


def pruned(source: Source) -> Source:
    """Keep every single word, and the longer terms that move the scores most."""
    model = source.model
    effect = np.abs(model.weights[:, 1]) * np.sqrt(source.rates.mean(axis=1))
    effect[model.vocabulary.single_words()] = np.inf
    kept = np.sort(np.argsort(-effect, kind="stable")[:KEPT_TERMS])
    dropped = np.delete(source.rates.mean(axis=1, keepdims=True) * model.weights, kept, axis=0).sum(axis=0)
    return replace(
        source,
        model=Linear(model.vocabulary.select(kept), rounded(model.weights[kept]), model.bias + dropped),
        rates=rounded(source.rates[kept]),
        shares=np.array([0.5, 0.5]),  # until it has seen a user's texts, the model favours neither class
        cells=(source.cells * source.rates[kept].sum(axis=0) / source.rates.sum(axis=0)).astype(np.int64),
    )


def train(data: Path, without: Container[str] = ()) -> SentimentClassifier:
    """It learns nothing from the reviews whose `letters` are in `without`."""
    examples = [*reviews(without), *statements(without), *fragments(data, without), *emoji()]
    texts, labels, domains = zip(*examples, *negations(examples), strict=True)
    print(*(f"{domain}: {count:,}" for domain, count in Counter(domains).items()), sep="\n")
    model = SentimentClassifier()
    model.classes_, codes = encode_labels(labels, len(texts))
    corpus = LocalCorpus.of(tokenize(texts), find_language(model.language))
    source = fit_source(corpus, codes, encode(domains, len(texts), "domains")[1], LONGEST_TERM, SOLVER_STEPS)
    model._model = AdaptiveModel.unadapted(model.language, pruned(source), None)
    return model


if __name__ == "__main__":
    train(data_folder()).save(bundled("sentiment"))
