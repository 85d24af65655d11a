"""Fit the bundled sentiment model's blend of terms and statements, for two classes and for three.

It is fitted on the development split, from which neither the terms nor the networks learned.
"""

from collections import Counter

import numpy as np
from corpora import DOMAINS, usable
from sklearn.linear_model import LogisticRegression

from examples import examples, split_of
from mcx._archive import bundled
from mcx._types import POLARITIES
from mcx.sentiment.blend import text_features
from mcx.sentiment.classifier import bundled_terms
from mcx.statements.model import StatementModel
from mcx.text.tokens import tokenize

# What each group of texts weighs. Within a group, every class weighs the same.
GROUPS = {"products": 1.0, "feedback": 1.0, "statements": 1.0, "dynasent": 1.5}


def development_texts() -> list[tuple[str, str, str]]:
    """Each text with its polarity and its group."""
    rows = [
        (each.text, each.polarity, "dynasent" if "dynasent" in each.domain else "statements")
        for each in examples("dev")
    ]
    for domain in DOMAINS:
        group = "products" if domain.startswith("amazon") else "feedback"
        rows += [
            (*review, group)
            for row, review in usable(domain)
            if review.polarity and split_of((domain, row)) == "dev"
        ]
    return rows


def fit(rows: list[tuple[str, str, str]], classes: tuple[str, ...]) -> dict[str, np.ndarray]:
    texts, labels, groups = zip(*(row for row in rows if row[1] in classes), strict=True)
    tokens, cells = tokenize(texts), list(zip(labels, groups, strict=True))
    log_odds = np.diff(bundled_terms()._model.logits(tokens, 1))
    features = np.hstack([log_odds, text_features(StatementModel.pretrained().read(tokens))])
    sizes = Counter(cells)
    weights = np.array([GROUPS[cell[1]] / sizes[cell] for cell in cells])
    model = LogisticRegression(C=0.3, max_iter=2000).fit(features, labels, weights / weights.mean())
    table = np.vstack([model.coef_.T, model.intercept_])
    if len(classes) == 2:  # scikit-learn gives only the second class's column
        table = np.hstack([-table, table]) / 2
    parts = {"slopes": table[0], "weights": table[1:-1], "bias": table[-1]}
    return {f"{name}{len(classes)}": np.ascontiguousarray(part, np.float64) for name, part in parts.items()}


if __name__ == "__main__":
    rows = development_texts()
    np.savez(bundled("blend").with_suffix(".npz"), **fit(rows, POLARITIES[::2]), **fit(rows, POLARITIES))
