"""Classes of words that keep the same company, learned from unlabelled text."""

import numpy as np
from scipy.sparse import coo_array, hstack

from mcx._types import Array, owners_of
from mcx.text.columns import WordTable
from mcx.text.tokens import Tokens

CLASS_COLUMNS = {"class1": 60, "class2": 250, "class3": 1000}  # and how many classes each has
MIN_COUNT = 4
CONTEXT_WORDS = 2000
DIMENSIONS = 80


def learn_classes(tokens: Tokens) -> WordTable:
    """Cluster words by their nearest neighbours: positive mutual information, SVD, then k-means."""
    from sklearn.cluster import KMeans
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    folded, folded_of = tokens.folded
    counts = np.bincount(folded_of[tokens.ids], minlength=len(folded))
    frequent = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= MIN_COUNT)]
    if len(frequent) < 2 * DIMENSIONS:
        return WordTable.of(CLASS_COLUMNS, folded.keys()[:0], [frequent[:0]] * len(CLASS_COLUMNS))
    rank = np.full(len(folded), -1)
    rank[frequent] = np.arange(len(frequent))
    ranks, sentences = rank[folded_of[tokens.ids]], owners_of(tokens.sentence_bounds)
    together = hstack([_neighbours(ranks, sentences, offset) for offset in (-2, -1, 1, 2)], format="coo")
    contexts = together.sum(axis=0) ** 0.75
    expected = together.sum(axis=1)[together.row] * contexts[together.col] / contexts.sum()
    together.data = np.log(together.data / expected).clip(0)
    left, values, _ = randomized_svd(normalize(together.tocsr()), DIMENSIONS, random_state=0)
    vectors = normalize(left * np.sqrt(values)).astype(np.float32)
    sample_weight = np.log(counts[frequent]) ** 2
    classes = [
        KMeans(min(size, len(frequent) // 4), max_iter=30, random_state=0).fit_predict(
            vectors, None, sample_weight
        )
        for size in CLASS_COLUMNS.values()
    ]
    return WordTable.of(CLASS_COLUMNS, folded.keys()[frequent], classes)


def _neighbours(ranks: Array, sentences: Array, offset: int) -> coo_array:
    """Count, for each word, the frequent words `offset` places away. The last column is the sentence's edge."""
    others = np.where(np.roll(sentences, -offset) == sentences, np.roll(ranks, -offset), CONTEXT_WORDS)
    edge = np.roll(sentences, -offset) != sentences
    counted = (ranks >= 0) & (edge | ((others >= 0) & (others < CONTEXT_WORDS)))
    cells = (np.ones(counted.sum()), (ranks[counted], others[counted]))
    return coo_array(cells, shape=(ranks.max() + 1, CONTEXT_WORDS + 1)).tocsr().tocoo()
