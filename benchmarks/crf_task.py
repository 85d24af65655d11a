"""CoNLL-2000 chunking with the usual 19 window features.

As a script, it fits one CRF from a generator in a process of its own, and prints the time and memory.
"""

import json
import sys
import time
import warnings
from pathlib import Path

TEMPLATES = [
    *(f"{column}[{offset}]" for column in (0, 1) for offset in range(-2, 3)),
    *(f"0[{offset}]|0[{offset + 1}]" for offset in (-1, 0)),
    *(f"1[{offset}]|1[{offset + 1}]" for offset in range(-2, 2)),
    *(f"1[{offset}]|1[{offset + 1}]|1[{offset + 2}]" for offset in range(-2, 1)),
]


def sentences(path):
    """Read the file without mcx, so that the peer's process holds none of it."""
    rows = []
    with open(path, encoding="utf-8") as file:
        for line in file:
            if line.strip():
                rows.append(tuple(line.split()))
            elif rows:
                yield rows
                rows = []
    if rows:
        yield rows


def labels(rows, n_labels):
    if n_labels == 3:
        return [chunk if chunk.endswith("-NP") else "O" for _, _, chunk in rows]
    return [chunk for _, _, chunk in rows]


def dicts(rows):
    """The features of TEMPLATES, built as fast as plain Python can."""
    w, p = (["<-2>", "<-1>", *(row[column] for row in rows), "<+1>", "<+2>"] for column in (0, 1))
    return [
        {
            "w-2": w[t - 2], "w-1": w[t - 1], "w0": w[t], "w1": w[t + 1], "w2": w[t + 2],
            "p-2": p[t - 2], "p-1": p[t - 1], "p0": p[t], "p1": p[t + 1], "p2": p[t + 2],
            "ww-1": f"{w[t - 1]}|{w[t]}", "ww0": f"{w[t]}|{w[t + 1]}",
            "pp-2": f"{p[t - 2]}|{p[t - 1]}", "pp-1": f"{p[t - 1]}|{p[t]}",
            "pp0": f"{p[t]}|{p[t + 1]}", "pp1": f"{p[t + 1]}|{p[t + 2]}",
            "ppp-2": f"{p[t - 2]}|{p[t - 1]}|{p[t]}",
            "ppp-1": f"{p[t - 1]}|{p[t]}|{p[t + 1]}",
            "ppp0": f"{p[t]}|{p[t + 1]}|{p[t + 2]}",
        }
        for t in range(2, len(rows) + 2)
    ]  # fmt: skip


def copies(path, count):
    """Each copy of the corpus has words of its own, so that the weights grow with the tokens."""
    for copy in range(count):
        for rows in sentences(path):
            yield [(word + "'" * copy, tag, chunk) for word, tag, chunk in rows]


def peak_megabytes():
    status = Path("/proc/self/status").read_text()  # getrusage would count the parent's memory too
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def measure(library, path, n_labels, count, max_iterations):
    X = map(dicts, copies(path, count))
    y = (labels(rows, n_labels) for rows in copies(path, count))
    if library == "mcx":
        import mcx

        if max_iterations is not None:
            import sklearn.exceptions  # noqa: F401  the warning would import it while the clock runs

        crf = mcx.CRF(n_jobs=1, max_iterations=max_iterations)
        first = next(sentences(path))
        crf.fit([dicts(first)], [labels(first, n_labels)])  # starts Numba
        before, start = peak_megabytes(), time.perf_counter()
        crf.fit(X, y)
    else:
        import pycrfsuite

        trainer = pycrfsuite.Trainer(params={"max_iterations": max_iterations}, verbose=False)
        before, start = peak_megabytes(), time.perf_counter()
        for items, chunks in zip(X, y, strict=True):
            trainer.append(items, chunks)
        trainer.train("")
    return {
        "seconds": time.perf_counter() - start,
        "peak": peak_megabytes(),
        "growth": peak_megabytes() - before,
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(json.dumps(measure(*json.loads(sys.argv[1]))))
