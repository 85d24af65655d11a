"""Train the bundled tagger, chunker and parser from the corpora in MCX_DATA."""

from corpora import FEEDBACK, data_folder, usable

from mcx import Parser
from mcx._archive import bundled

# DMASTE's other domains are scored as unseen, so their reviews teach no word classes.
DOMAINS = (*FEEDBACK, "amazon-electronics", "amazon-fashion", "amazon-home")

if __name__ == "__main__":
    reviews = [review.text for domain in DOMAINS for _, review in usable(domain)]
    Parser().fit(data_folder() / "ud_ewt/en_ewt-ud-train.conllu", texts=reviews).save(bundled("parser"))
