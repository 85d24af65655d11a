"""Train the bundled word-piece vectors, so that a text's pieces add up to MiniLM's vector for it."""

import pickle
import sys
import unicodedata
from collections import Counter
from typing import Any

import numpy as np
import torch
from corpora import DOMAINS, FEEDBACK, usable, work_folder
from torch import nn
from torch.nn.functional import embedding_bag, normalize
from transformer import PRECISION, answers
from transformers import AutoModel, AutoTokenizer

from examples import examples
from mcx._archive import bundled
from mcx._ext import spelling
from mcx._ext.pieces import LONGEST_PIECE, cut
from mcx._ext.tables import StringTable
from mcx._types import bounds_of, items_in
from mcx.text.pieces import PieceTable, WordPieces
from mcx.text.tokens import tokenize

TEACHER = "sentence-transformers/all-MiniLM-L6-v2"
SOURCES = [domain for domain in DOMAINS if domain != "banking"]  # which stays unseen, to score themes on
WIDTH = 192
LENGTH = 440  # of a stored vector, so that 127 is four standard deviations of a component
FEWEST_USES = 5  # of a word that becomes a piece of its own
EPOCHS = 8
BATCH_TEXTS = 2048


def sentences(domain: str) -> list[str]:
    """The distinct sentences of 2 to 30 tokens."""
    texts = [review.text for _, review in usable(domain)]
    tokens = tokenize(texts)
    bounds = tokens.sentence_bounds
    owners = np.searchsorted(tokens.text_bounds, bounds[:-1], "right") - 1
    places = zip(
        owners, tokens.starts[bounds[:-1]], tokens.ends[bounds[1:] - 1], np.diff(bounds), strict=True
    )
    return list(
        dict.fromkeys(texts[owner][start:end] for owner, start, end, size in places if 2 <= size <= 30)
    )


def taught_sentences(teacher: Any, tokenizer: Any) -> tuple[list[str], np.ndarray]:
    """Sentences and the teacher's vectors for them. It is asked only once."""
    path = work_folder() / "sentence-vectors.pickle"
    if not path.exists():
        rng, texts = np.random.default_rng(0), []
        for domain in SOURCES:
            found = sentences(domain)
            most = {"travel": 20_000, "restaurants": 12_000}.get(
                domain, 40_000 if domain in FEEDBACK else 12_000
            )
            texts += [found[index] for index in rng.permutation(len(found))[:most]]

        def mean_state(inputs: Any) -> torch.Tensor:
            states = teacher(**inputs).last_hidden_state.float() * inputs["attention_mask"][..., None]
            return normalize(states.sum(1))

        path.write_bytes(pickle.dumps((texts, answers(mean_state, tokenizer, texts))))
    return pickle.loads(path.read_bytes())


def word_counts() -> Counter[str]:
    """A written example counts several times, as its rare words were chosen to be learned."""
    written = [example.text for example in examples("train") if example.domain.startswith("written")]
    tokens = tokenize([review.text for domain in SOURCES for _, review in usable(domain)] + 3 * written)
    folded, folded_of = tokens.folded
    return Counter(dict(zip(folded.tolist(), np.bincount(folded_of[tokens.ids]).tolist(), strict=True)))


def piece_names(tokenizer: Any, counts: Counter[str]) -> list[str]:
    """The teacher's ASCII pieces, and the words and emoji of reviews that it would have to cut up."""
    own = tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
    names = [name for name in own if name.isascii() and not (name.startswith("[") and len(name) > 1)]
    kinds = [spelling.KINDS[kind] for kind in spelling.kinds(StringTable(list(counts)))]
    for (word, uses), kind in zip(counts.items(), kinds, strict=True):
        wanted = kind == "emoji" or (kind != "number" and uses >= FEWEST_USES)
        if wanted and word.isprintable() and len(word.encode()) <= LONGEST_PIECE and word[:2] != "##":
            names.append(word)
    return list(dict.fromkeys([tokenizer.unk_token, *names]))


def starting_vectors(names: list[str], teacher: Any, tokenizer: Any) -> torch.Tensor:
    """The mean of the teacher's input vectors for each piece. An emoji is read by its Unicode name."""
    table, known = teacher.get_input_embeddings().weight.detach().float(), tokenizer.get_vocab()
    rows = []
    for name in names:
        words = unicodedata.name(name[0], name) if unicodedata.category(name[0]) == "So" else name
        ids = [known[name]] if name in known else tokenizer(words, add_special_tokens=False)["input_ids"]
        rows.append(table[ids or [tokenizer.unk_token_id]].mean(0))
    vectors = torch.stack(rows)
    return (vectors - vectors.mean(0)) / vectors.std()


class Table(nn.Module):
    """Each row is a function of the starting vector, which rare pieces share, plus a correction of its own."""

    def __init__(self, start: torch.Tensor, projection: torch.Tensor) -> None:
        super().__init__()
        self.start, self.projection = start, nn.Parameter(projection)
        self.shared = nn.Sequential(nn.Linear(start.shape[1], 384), nn.GELU(), nn.Linear(384, WIDTH + 1))
        self.own = nn.Parameter(torch.zeros(len(start), WIDTH + 1))

    def forward(self, pieces: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The pieces' directions and weights."""
        start = self.start[pieces]
        change = self.shared(start) + self.own[pieces]
        return normalize(start @ self.projection + change[:, 1:]), change[:, 0].sigmoid()


def train(names: StringTable, start: torch.Tensor, texts: list[str], vectors: np.ndarray) -> Table:
    centred = torch.from_numpy(vectors).float()
    centred -= centred.mean(0)
    components = torch.linalg.eigh(centred.T @ centred)[1].flip(1)  # the principal ones first
    projection = components[:, :WIDTH].contiguous()
    wanted = normalize(centred @ projection)

    tokens = tokenize(texts)
    folded, folded_of = tokens.folded
    token_bounds, pieces = WordPieces(*cut(folded, names)).take(folded_of[tokens.ids])
    bounds = token_bounds[tokens.text_bounds]

    model, rng = Table(start, projection), np.random.default_rng(0)
    steps = [
        rows
        for _ in range(EPOCHS)
        for rows in np.array_split(rng.permutation(len(texts)), len(texts) // BATCH_TEXTS)
    ]
    groups = [
        {"params": [model.projection, *model.shared.parameters()]},
        {"params": [model.own], "weight_decay": 0.1},
    ]
    optimiser = torch.optim.AdamW(groups, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, [3e-3, 2e-2], len(steps), pct_start=0.1)
    for step, rows in enumerate(steps):
        lengths = np.diff(bounds)[rows]
        used, local = torch.from_numpy(pieces[items_in(bounds[rows], lengths)[0]]).unique(return_inverse=True)
        directions, weights = model(used)
        sums = embedding_bag(
            local, directions * weights[:, None], torch.from_numpy(bounds_of(lengths)[:-1]), mode="sum"
        )
        similarity = (normalize(sums) * wanted[rows]).sum(1).mean()
        (-similarity).backward()
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        print(f"step {step + 1} of {len(steps)}: cosine {similarity.item():.3f}", file=sys.stderr)
    return model


if __name__ == "__main__":
    torch.manual_seed(0)
    tokenizer, teacher = AutoTokenizer.from_pretrained(TEACHER), AutoModel.from_pretrained(TEACHER).eval()
    counts = word_counts()
    names = piece_names(tokenizer, counts)
    start = starting_vectors(names, teacher, tokenizer)
    model = train(StringTable(names), start, *taught_sentences(teacher.to(PRECISION), tokenizer))
    directions, weights = (each.detach().numpy() for each in model(torch.arange(len(names))))
    vectors = np.rint(LENGTH * directions).clip(-127, 127).astype(np.int8)
    rates = (np.array([counts[name] for name in names]) / counts.total()).astype(np.float32)
    table = PieceTable(StringTable(names), vectors, weights, rates)
    np.savez(bundled("pieces").with_suffix(".npz"), **table.to_state())
