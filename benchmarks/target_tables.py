"""The bundled extractor beyond its training domains: ``python benchmarks/target_tables.py --json FILE``.

It trains the extractor four times more, each time without one domain of ROAST.
"""

import random
import sys
import warnings
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
from tables import main

import mcx
from mcx.datasets.opinions import MarkedTexts, pooled, read_opinions
from mcx.evaluation.opinions import criticised_scores, opinion_scores, overlap_outcomes, stance_accuracy
from mcx.evaluation.table import Table
from mcx.experiments.targets_benchmark import SEEN, UNSEEN, without_determiners

sys.path.insert(0, str(Path(__file__).parents[1] / "training"))
from corpora import ROAST
from opinions import as_corpus, roast, training_texts
from targets import train

MEASURES = ["Target F1", "Criticised F1", "Triplet F1"]
THRESHOLDS = (0.1, 0.15, 0.2, 0.25, 0.3, 0.4)
CORRECTED, DRAWS = 50, 5


def scores(model: mcx.TargetExtractor, corpus: MarkedTexts, threshold: float | None = None) -> list[float]:
    pair = corpus.opinions, model.predict(corpus.texts, threshold=threshold)
    return [
        100 * each.f1
        for each in (opinion_scores(*pair), criticised_scores(*pair), opinion_scores(*pair, "triplet"))
    ]


def left_out_tables() -> Iterator[Table]:
    marked, rows, by_threshold = training_texts(), [], []
    for name in ROAST:
        model = train([each for each in marked if name not in each.domain.split("-")])
        test, development = (as_corpus(list(roast(name, split))) for split in ("test", "dev"))
        rows.append([name, str(len(test.texts)), *scores(model, test), 100 * stance_accuracy(model, test)])
        by_threshold.append([scores(model, development, threshold) for threshold in THRESHOLDS])
    yield Table(
        "Each domain of ROAST, left out of training, %",
        ["Domain", "Sentences", *MEASURES, "Given targets, accuracy"],
        [*rows, ["Mean", "", *np.mean([row[2:] for row in rows], axis=0).tolist()]],
        "The test sentences whose opinions are short and have their target in the same sentence. All marked text of "
        "the domain is left out, though the statements' network has read its training reviews. Criticised F1 is over "
        "the targets of negative opinions, and an overlap counts.",
    )
    yield Table(
        "The threshold on those domains, % (development figures)",
        ["Threshold", *MEASURES],
        [
            [str(each), *row]
            for each, row in zip(THRESHOLDS, np.mean(by_threshold, axis=0).tolist(), strict=True)
        ],
        "The mean of the four, on their development splits.",
    )


def bundled_tables(data: Path) -> Iterator[Table]:
    model = mcx.TargetExtractor.pretrained()
    hotels = [read_opinions(data / f"opener_en/{split}.json") for split in ("train", "test")]
    seen, unseen = (
        pooled(read_opinions(data / f"dmaste/{each}/test.txt") for each in group) for group in (SEEN, UNSEEN)
    )
    corpora = {"OpeNER English, never trained on": without_determiners(hotels[1])}
    corpora |= {f"DMASTE, {' '.join(SEEN)}": seen, f"DMASTE, {' '.join(UNSEEN)}": unseen}
    rows = [
        [name, *scores(model, each), 100 * stance_accuracy(model, each)] for name, each in corpora.items()
    ]
    yield Table(
        "The bundled extractor on test splits, %",
        ["Corpus", *MEASURES, "Given targets, accuracy"],
        [
            *rows,
            ["MAMS", None, None, None, 100 * stance_accuracy(model, read_opinions(data / "mams/test.xml"))],
        ],
        "OpeNER's targets lose their determiners. Only MAMS has many neutral targets, and each of its sentences holds "
        "targets of different polarities.",
    )
    rows = []
    for name, each in corpora.items():
        found = model.predict(each.texts)
        shares = [*opinion_scores(each.opinions, found)[:2]]
        shares += [
            np.mean(overlap_outcomes(*pair)) for pair in ((each.opinions, found), (found, each.opinions))
        ]
        rows.append([name, *(100 * float(share) for share in shares)])
    yield Table(
        "How much of its output people also marked, at the default threshold, %",
        ["Corpus", "Target P", "Target R", "Opinions right", "Opinions found"],
        rows,
        "An opinion matches if its target and polarity are the same, and its expression overlaps. DMASTE leaves some "
        "real opinions unmarked, and those count as wrong.",
    )
    rows, shopping = [], pooled([seen, unseen])
    for name, (pool, test) in {
        "As marked": hotels,
        "Without determiners": map(without_determiners, hotels),
    }.items():
        before, after = [scores(model, each)[0] for each in (test, shopping)], []
        for seed in range(DRAWS):
            updated = model.update(
                *zip(*random.Random(seed).sample(list(zip(*pool, strict=True)), CORRECTED), strict=True)
            )
            after.append([scores(updated, each)[0] for each in (test, shopping)])
        rows.append([name, *np.ravel([before, np.mean(after, axis=0)], order="F").tolist()])
    yield Table(
        f"`update` with {CORRECTED} sentences of OpeNER, target F1 %",
        ["OpeNER's targets", "OpeNER before", "OpeNER after", "DMASTE before", "DMASTE after"],
        rows,
        f"The mean of {DRAWS} draws from the training split, scored on the test splits.",
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore", mcx.DataWarning)  # each public corpus has a few overlapping spans
    main(lambda data: chain(bundled_tables(data), left_out_tables()))
