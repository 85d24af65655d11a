"""Give every bundled piece a kind of word: its label if it has one, and otherwise that of the words like it."""

import numpy as np
from sklearn.neural_network import MLPClassifier

from examples import FOLDER
from mcx._archive import bundled
from mcx._ext import spelling
from mcx.text.pieces import PieceTable
from mcx.themes.words import WORD_KINDS

SURE = 0.7  # a word in more doubt stays a topic word

if __name__ == "__main__":
    table, labels = PieceTable.pretrained(), {}
    for paragraph in (FOLDER / "words.txt").read_text(encoding="utf-8").split("\n\n"):
        kind, *words = paragraph.split()
        labels |= dict.fromkeys(words, WORD_KINDS.index(kind.removesuffix(":")))
    rows = table.names.find(list(labels))
    rows, known = rows[rows >= 0], np.array(list(labels.values()))[rows >= 0]
    features = np.column_stack([table.vectors / 64, 4 * table.weights])
    model = MLPClassifier([128], alpha=0.5, early_stopping=True, random_state=0).fit(features[rows], known)
    print(f"Accuracy on held-out words: {model.best_validation_score_:.1%}")

    shares = model.predict_proba(features)
    kinds = np.where(shares.max(axis=1) >= SURE, shares.argmax(axis=1), WORD_KINDS.index("topic"))
    for name, kind in {"number": "setting", "emoji": "verdict", "punctuation": "function"}.items():
        kinds[spelling.kinds(table.names) == spelling.KINDS.index(name)] = WORD_KINDS.index(kind)
    kinds[[row for row, name in enumerate(table.names.tolist()) if "'" in name]] = WORD_KINDS.index(
        "function"
    )
    kinds[rows] = known
    np.savez_compressed(bundled("word-kinds").with_suffix(".npz"), kinds=kinds.astype(np.uint8))
