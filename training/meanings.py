"""Classes of words for the extractor, from their vectors and from the statements' network."""

from functools import cache

import numpy as np
from corpora import DOMAINS, usable
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize

from mcx._ext.pieces import weighted_sums
from mcx.statements.model import StatementModel
from mcx.targets.domain import MEANINGS
from mcx.text.columns import WordTable
from mcx.text.tokens import tokenize

FEWEST_USES = 3


@cache
def learn_meanings() -> WordTable:
    model = StatementModel.pretrained()
    tokens = tokenize([review.text for domain in DOMAINS for _, review in usable(domain)])
    folded, folded_of = tokens.folded
    counts = np.bincount(folded_of[tokens.ids])
    common = np.flatnonzero(counts >= FEWEST_USES).astype(np.int32)
    words = folded.take(common)
    pieces = model.pieces.cut(words)
    vectors = weighted_sums(*pieces, np.ones_like(model.pieces.weights), model.pieces.vectors)
    topics = normalize(vectors - vectors.mean(axis=0))
    codes = model.judge.word_codes(model.pieces, pieces).astype(np.float32)
    weights = np.log(counts[common]) ** 2
    classes = [
        KMeans(size, max_iter=30, random_state=0).fit_predict(
            codes if name == "sense" else topics, None, weights
        )
        for name, size in MEANINGS.items()
    ]
    return WordTable.of(MEANINGS, words.keys(), classes)
