"""Train the bundled opinion extractor, on top of the parser, the sentiment model and the statements' network.

Those two models have learned from some of the same reviews, and are surer of them than of a user's. So a text's
sentiment scores come from a model that was trained without its review. The network takes hours to train, so it has no
folds. Instead a statement's kind is hidden wherever the network may have learned from the review, and no such text
serves calibration or the stance's second regression, which corrects the first one's trust in the network.
"""

import warnings
import zlib
from copy import copy
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import sentiment
from corpora import data_folder, work_folder
from meanings import learn_meanings
from opinions import Marked, training_texts

import mcx
from mcx._archive import bundled
from mcx._types import Array, Coded, owners_of
from mcx.sentiment.classifier import bundled_terms
from mcx.statements.judgements import OTHER
from mcx.statements.model import StatementModel
from mcx.targets.context import Context
from mcx.targets.domain import Domain
from mcx.targets.fitting import Course, fit_rich
from mcx.targets.marks import mark_opinions
from mcx.text.respelling import respelled
from mcx.text.tokens import Tokens, tokenize

FOLDS = 2
HELD_OUT_EVERY = 3  # of the reviews that the network does not know
# More trust in the model-labelled sentences helps other domains, and costs precision on DMASTE, which marks less.
TRUST = {"dmaste": 1.0, "labelled": 0.27, "written": 0.1, "roast": 0.1, "snippext": 0.1, "mams": 0.0}
SILENCE_TRUST = 0.7  # in a sentence that DMASTE leaves unmarked, though the network finds an opinion there
THRESHOLD = 0.2  # chosen on domains that were left out: see benchmarks/target_tables.py


@dataclass(frozen=True, kw_only=True)
class CrossFitted(Domain):
    """Each training text is read by the domain of its fold."""

    folds: Array  # per text
    domains: list[Domain]

    def polarities(self, tokens: Tokens) -> Coded:
        values = np.concatenate([domain.polarities(tokens).values for domain in self.domains])
        return Coded(
            values, tokens.ids + np.int32(len(tokens.words)) * self.folds[owners_of(tokens.text_bounds)]
        )

    def log_odds(self, tokens: Tokens, spans: Array) -> Array:
        folds, odds = self.folds[owners_of(tokens.text_bounds)[spans[:, 0]]], np.zeros(len(spans))
        for fold, domain in enumerate(self.domains):
            odds[folds == fold] = domain.log_odds(tokens, spans[folds == fold])
        return odds


def fold_of(review: str) -> int:
    return zlib.crc32(review.encode()) % FOLDS


@cache
def sentiment_without(fold: int) -> mcx.SentimentClassifier:
    """It is kept in the work folder; delete it there when the corpora or the labels change."""
    if not (path := work_folder() / f"sentiment-without-{fold}.mcx").exists():
        unseen = {each.review for each in training_texts() if fold_of(each.review) == fold}
        sentiment.train(data_folder(), unseen).save(path)
    return mcx.load(path)


def train(marked: list[Marked]) -> mcx.TargetExtractor:
    extractor = mcx.TargetExtractor()
    extractor._parser, extractor._statements = mcx.Parser.pretrained()._faster(), StatementModel.pretrained()
    syntax = extractor._parser._annotate(tokens := respelled(tokenize([each.text for each in marked])))
    domain = Domain.of(tokens, copy(bundled_terms()), extractor._parser._classes)
    extractor._domain = domain = replace(domain, meanings=learn_meanings())
    crossed = CrossFitted(
        **vars(domain),
        folds=np.array([fold_of(each.review) for each in marked], np.int32),
        domains=[Domain.of(tokens, sentiment_without(fold), domain.classes) for fold in range(FOLDS)],
    )
    model = fit_rich(course_of(Context.of(syntax, crossed, extractor._statements), marked), -1)
    extractor._model, extractor._fitted_features = replace(model, threshold=THRESHOLD), "rich"
    return extractor


def course_of(context: Context, marked: list[Marked]) -> Course:
    tokens, texts = context.tokens, [each.text for each in marked]
    with warnings.catch_warnings(action="ignore", category=mcx.DataWarning):  # about a few overlapping spans
        marks = mark_opinions(texts, tokens, [each.opinions for each in marked])
    course = Course.of(context, marks)
    known = np.array([each.known_to_network for each in marked])
    held_out = ~known & np.array(
        [zlib.crc32(each.review.encode()) // FOLDS % HELD_OUT_EVERY == 0 for each in marked]
    )

    owners, sentences = owners_of(tokens.text_bounds), owners_of(tokens.sentence_bounds)
    trust = np.array([TRUST[each.source] for each in marked])[owners]
    judgements = context.judgements
    judging = sentences[judgements.spans[judgements.probabilities[:, OTHER] < 0.3, 0]]
    silent = np.isin(sentences, np.setdiff1d(judging, sentences[course.marks.expressions[course.stated, 0]]))
    trust[silent & np.array([each.source == "dmaste" for each in marked])[owners]] *= SILENCE_TRUST
    kinds = context.columns["kind"]
    hidden = np.append(False, known[owners[judgements.spans[:, 0]]])
    columns = context.columns | {"kind": replace(kinds, values=kinds.values * ~hidden)}  # 0 is off
    course = replace(course, context=replace(context, columns=columns))
    return replace(course, marks=course.marks[course.stated], trust=trust, held_out=held_out)


if __name__ == "__main__":
    trained = train(training_texts())
    # The other models lie beside this file, so it need not hold them again.
    trained._parser, trained._statements, trained._domain = (
        None,
        None,
        replace(trained._domain, sentiment=None),
    )
    trained.save(bundled("targets"))
