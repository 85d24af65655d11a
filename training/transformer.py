"""Run pretrained transformers on a CPU: the teachers of the bundled networks."""

import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch

MOST_PIECES = 64  # of one text; statements are seldom longer
# Half precision is three times as fast where the processor has it, and far slower where it does not.
PRECISION = torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32


def batches(lengths: Sequence[int], tokens: int, rng: np.random.Generator | None = None) -> list[np.ndarray]:
    """Gather texts of like length, about `tokens` to a batch. With `rng`, in a fresh random order."""
    sizes = np.asarray(lengths)
    order = np.argsort(sizes + (0 if rng is None else rng.random(len(sizes))), kind="stable")
    found, start = [], 0
    while start < len(order):
        count = max(1, tokens // sizes[order[start]])
        found.append(order[start : start + count])
        start += count
    return found if rng is None else [found[index] for index in rng.permutation(len(found))]


def encoded_batches(
    tokenizer: Any, texts: Sequence[str], tokens: int, rng: np.random.Generator | None = None
) -> Iterator[tuple[np.ndarray, Any]]:
    """Yield the rows of each batch, and the transformer's input for them."""
    pieces = tokenizer(list(texts), truncation=True, max_length=MOST_PIECES)["input_ids"]
    for rows in batches([len(each) for each in pieces], tokens, rng):
        yield rows, tokenizer.pad({"input_ids": [pieces[row] for row in rows]}, return_tensors="pt")


def answers(ask: Callable[[Any], torch.Tensor], tokenizer: Any, texts: Sequence[str]) -> np.ndarray:
    """What `ask` makes of each text, in half precision."""
    found: list[Any] = [None] * len(texts)
    done = 0
    with torch.inference_mode():
        for rows, inputs in encoded_batches(tokenizer, texts, 1024):
            for row, answer in zip(rows, ask(inputs).to(torch.float16).numpy(), strict=True):
                found[row] = answer
            done += len(rows)
            print(f"{done:,} of {len(texts):,}", end="\r", file=sys.stderr)
    return np.stack(found)
