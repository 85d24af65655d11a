"""Made-up labelled sequences for the CRF."""

import numpy as np

TAGS = ["O", "B-café", "I-café", "B-x"]


def make_corpus(seed, size):
    """Noisy made-up sequences that use every kind of feature."""
    rng = np.random.default_rng(seed)
    X, y = [], []
    for length in rng.integers(1, 9, size):
        codes = [int(rng.choice([0, 1, 3]))]
        while len(codes) < length:
            codes.append(int(rng.choice([0, 2, 2, 3] if codes[-1] in (1, 2) else [0, 1, 3])))
        y.append([TAGS[code] for code in codes])
        X.append(
            [
                {
                    "word": f"w{code * 3 + rng.integers(6)}",
                    "rare": f"é{rng.integers(200)}",
                    "size": float(rng.random() + code / 4),
                    "count": int(rng.integers(1, 3)),
                    "upper": bool(rng.random() < 0.2 + code / 5),
                    "near": {"left": f"l{rng.integers(3)}", "deep": {"score": float(rng.random())}},
                    "affixes": [f"a{code + rng.integers(3)}", "a9"],
                    "kinds": {f"k{rng.integers(4)}", "k"},
                    b"raw": b"bytes",
                }
                for code in codes
            ]
        )
    return X, y
