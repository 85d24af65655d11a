"""Train the bundled tagger, chunker and parser from the corpora in MCX_DATA."""

import os
from pathlib import Path

from mcx import Parser
from mcx._archive import bundled
from mcx.datasets import read_amazon_stars

if __name__ == "__main__":
    data = Path(os.environ["MCX_DATA"])
    files = sorted(data.glob("amazon_stars/*.txt"))
    reviews = [text for path in files for text in read_amazon_stars(path, neutral=True).texts]
    Parser().fit(data / "ud_ewt/en_ewt-ud-train.conllu", texts=reviews).save(bundled("parser"))
