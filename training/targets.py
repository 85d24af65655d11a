"""Train the bundled opinion extractor from the corpora in MCX_DATA, on top of the other two bundled models."""

import os
import warnings
from dataclasses import replace
from pathlib import Path

from mcx import DataWarning, TargetExtractor
from mcx._archive import bundled
from mcx.datasets.opinions import MarkedTexts, pooled, read_opinions

if __name__ == "__main__":
    data = Path(os.environ["MCX_DATA"])
    files = sorted([*data.glob("dmaste/*/train.txt"), *data.glob("dmaste/*/dev.txt")])
    # Restaurant targets widen the vocabulary. Their neutral ones are mere mentions, which DMASTE leaves unmarked.
    texts, opinions = read_opinions(data / "mams/train.xml")
    restaurants = MarkedTexts(
        texts, [[one for one in each if one.polarity != "neutral"] for each in opinions]
    )
    warnings.simplefilter("ignore", DataWarning)  # about a few overlapping spans
    extractor = TargetExtractor().fit(*pooled([*map(read_opinions, files), restaurants]))
    extractor._model = replace(extractor._model, lone_targets=False)  # every opinion comes with its words
    # The parser and the sentiment model lie beside this file, so it need not hold them again.
    extractor._parser, extractor._domain = None, replace(extractor._domain, sentiment=None)
    extractor.save(bundled("targets"))
