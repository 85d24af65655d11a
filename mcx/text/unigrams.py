"""Learn and count single words. Each block of texts stays apart, and only the blocks' words are merged."""

from collections.abc import Callable
from functools import partial
from operator import call
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from mcx._ext import ngrams
from mcx._ext.tables import StringTable
from mcx._parallel import map_blocks
from mcx._types import Array
from mcx.text.tokens import Tokens, map_tokens
from mcx.text.vocabulary import Vocabulary, stacked_rows


def learn_unigrams(
    texts: list[str],
    units_of: Callable[[StringTable], tuple[StringTable, Array]],
    min_texts: float,
    n_jobs: int | None,
) -> tuple[Vocabulary, csr_array]:
    """A quicker `Vocabulary.learn` for n-grams of one unit. `units_of` is as in `mcx.text.normalizer`."""
    blocks = map_tokens(lambda tokens: (tokens, *tokens.folded), texts, n_jobs, offsets=False)
    words = blocks[0][1]
    word_ids = [folded_of if own is words else words.add(own)[folded_of] for _, own, folded_of in blocks]
    names, unit_of = units_of(words)
    used = np.zeros(len(names) - ngrams.SKIPPED, bool)  # the spare entries serve SKIPPED, which is negative
    used[unit_of] = True
    ordered = names.sorted_ids()
    ordered = ordered[used[ordered]]
    columns = np.full(len(used), -1, np.int32)
    columns[ordered] = np.arange(len(ordered))

    def count(tokens: Tokens, own_words: Array) -> tuple[Array, Array, Array]:
        ngrams.renumber(tokens.ids, columns[unit_of[own_words]])
        return ngrams.count_rows(tokens.ids[None], tokens.text_bounds, len(ordered))

    tasks: list[Callable[[], Any]] = [
        partial(count, block[0], own) for block, own in zip(blocks, word_ids, strict=True)
    ]
    tasks.append(partial(names.take, ordered))
    *rows, units = map_blocks(call, tasks, n_jobs if len(blocks) > 1 else 1)
    vocabulary = Vocabulary(units, np.arange(len(units), dtype=np.int32)[:, None])
    counts = stacked_rows(rows, len(units))
    if min_texts <= 1:
        return vocabulary, counts
    kept = np.bincount(counts.indices, minlength=len(units)) >= min_texts
    return vocabulary.select(kept), counts[:, kept]
