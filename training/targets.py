"""Train the bundled opinion extractor from the corpora in MCX_DATA, on top of the other two bundled models."""

import os
from dataclasses import replace
from pathlib import Path

from mcx import TargetExtractor
from mcx._archive import bundled
from mcx.datasets.opinions import pooled, read_opinions

if __name__ == "__main__":
    data = Path(os.environ["MCX_DATA"])
    files = sorted([*data.glob("dmaste/*/train.txt"), *data.glob("dmaste/*/dev.txt")])
    extractor = TargetExtractor().fit(*pooled(map(read_opinions, files)))
    # The parser and the sentiment model lie beside this file, so it need not hold them again.
    extractor._parser, extractor._domain = None, replace(extractor._domain, sentiment=None)
    extractor.save(bundled("targets"))
