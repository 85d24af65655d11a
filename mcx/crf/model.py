"""A trained CRF with its names: what `mcx.CRF` holds once it is fitted."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from typing import Any, Self, TypeVar

import numpy as np

from mcx._archive import State, require
from mcx._ext.single import SingleTagger
from mcx._forks import cached_property
from mcx._parallel import stream_blocks, thread_count
from mcx._types import Array, owners_of
from mcx.crf.encoders import KINDS, Encoder, ItemEncoder, Numbered, encode_batches, length_of, numbered
from mcx.crf.labels import LabelReader, bio_masks, chunks, in_step, split_tag
from mcx.crf.lattice import Lattice, NoPathError
from mcx.crf.sequences import Sequences
from mcx.crf.weights import MAX_MAGNITUDE, Weights

Answer = TypeVar("Answer")


@dataclass(frozen=True, eq=False)
class Model:
    encoder: Encoder
    classes: list[Any]
    weights: Weights

    def decode(
        self,
        decoder: Callable[..., list[Answer]],
        X: Any,
        n_jobs: int | None,
        *,
        allowed: Any = None,
        bio: bool = False,
        exact: bool = True,
        y: Any = None,
    ) -> list[Answer]:
        """Score each batch, run `decoder` (such as `best_labels`) on its lattice, and join the results.

        With `y`, the decoder also gets the batch's mask of the labels that `y` admits.
        """
        starts, steps = self._bio_masks if bio else (None, None)
        limits = LabelReader(self.classes, grow=False, name="allowed")
        given = LabelReader(self.classes, grow=False)
        sequences: Numbered = numbered(X)
        if allowed is not None:
            sequences = reading_labels(sequences, allowed, limits)
        if y is not None:
            sequences = reading_labels(sequences, y, given)

        def batches() -> Iterator[tuple[int, Sequences, Array | None, list[Array]]]:
            first = 0
            for batch in encode_batches(self.encoder, sequences):
                mask = None if allowed is None else limits.take_mask()
                yield first, batch, mask, [] if y is None else [given.take_mask()]
                first += batch.n_sequences

        def answer(work: tuple[int, Sequences, Array | None, list[Array]]) -> list[Answer]:
            first, batch, mask, arguments = work
            lattice = self.weights.lattice(
                batch, allowed=mask, allowed_starts=starts, allowed_transitions=steps, exact=exact
            )
            try:
                return decoder(lattice, *arguments)
            except NoPathError as error:
                raise NoPathError(first + error.sequence) from None

        pending = batches()
        opening = list(islice(pending, 2))  # threads would only slow a single batch
        threads = thread_count(n_jobs) if len(opening) > 1 else 1
        return list(chain.from_iterable(stream_blocks(answer, chain(opening, pending), threads)))

    def best_labels(self, lattice: Lattice) -> list[list[Any]]:
        return _cut(self._labels[lattice.viterbi()].tolist(), lattice.bounds)

    def marginals(self, lattice: Lattice) -> list[list[dict[Any, float]]]:
        rows = [dict(zip(self.classes, row, strict=True)) for row in lattice.marginals().tolist()]
        return _cut(rows, lattice.bounds)

    def best_few(self, n: int, lattice: Lattice) -> list[list[tuple[list[Any], float]]]:
        lattice.centre()
        answers = []
        for sequence, log_z in enumerate(lattice.log_partitions()):
            paths, scores = lattice.nbest(sequence, n)
            probabilities = np.exp(np.minimum(scores - log_z, 0))
            answers.append(list(zip(self._labels[paths].tolist(), probabilities.tolist(), strict=True)))
        return answers

    def best_chunks(self, lattice: Lattice) -> list[list[tuple[int, int, str, float]]]:
        path = lattice.viterbi()
        found = [chunks(labels) for labels in _cut(self._labels[path].tolist(), lattice.bounds)]
        insides = {
            kind: number for number, (place, kind) in enumerate(map(split_tag, self.classes)) if place == "I"
        }
        spans = [
            (first + start, first + end, insides.get(kind, -1))
            for first, of_sequence in zip(lattice.bounds, found, strict=False)
            for start, end, kind in of_sequence
        ]
        probabilities = iter(
            lattice.span_probabilities(path, *np.array(spans, np.int64).reshape(-1, 3).T).tolist()
        )
        return [[(*chunk, next(probabilities)) for chunk in of_sequence] for of_sequence in found]

    @staticmethod
    def log_probabilities(lattice: Lattice, admitted: Array) -> list[float]:
        lattice.centre()
        everything = lattice.log_partitions()
        lattice.scores[~admitted] = -np.inf
        return np.minimum(lattice.log_partitions() - everything, 0).tolist()

    @cached_property
    def single_tagger(self) -> SingleTagger | None:
        """The quick way to tag one sequence, if tokens are feature dicts or lists of strings."""
        if not isinstance(self.encoder, ItemEncoder):
            return None
        return SingleTagger(self.encoder.table, self.weights, self.classes, MAX_MAGNITUDE)

    @cached_property
    def state_features(self) -> dict[tuple[str, Any], float]:
        names = np.array(self.encoder.names(), dtype=object)[owners_of(self.weights.offsets)]
        pairs = zip(names, self._labels[self.weights.labels], strict=True)
        return {pair: value for pair, value in zip(pairs, self.weights.values.tolist(), strict=True) if value}

    @cached_property
    def transition_features(self) -> dict[tuple[Any, Any], float]:
        matrix = self.weights.transitions
        return {(self.classes[i], self.classes[j]): float(matrix[i, j]) for i, j in np.argwhere(matrix)}

    @cached_property
    def _labels(self) -> Array:
        return np.fromiter(self.classes, dtype=object)

    @cached_property
    def _bio_masks(self) -> tuple[Array, Array]:
        return bio_masks(self.classes)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.encoder, self.classes, self.weights)  # without what is cached

    def to_state(self) -> State:
        return {
            "encoder": self.encoder.to_state(),
            "classes": self.classes,
            "weights": self.weights.to_state(),
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        weights, classes = Weights.from_state(state["weights"]), state["classes"]
        encoder = KINDS[state["encoder"]["kind"]].from_state(state["encoder"])
        require(len(encoder) == weights.n_attributes, "attributes and weights differ in number")
        require(
            isinstance(classes, list) and all(isinstance(c, Hashable) for c in classes), "a label is no label"
        )
        require(len(set(classes)) == len(classes) == weights.n_labels, "labels and weights differ in number")
        return cls(encoder, classes, weights)


def reading_labels(sequences: Numbered, y: Any, reader: LabelReader) -> Numbered:
    """Pass the sequences on, giving `reader` the labels of each as it goes by."""
    for (index, sequence), labels in in_step(sequences, y, reader.name):
        length = length_of(sequence)
        reader.read(index, [None] * length if labels is None and not reader.grow else labels, length)
        yield index, sequence


def _cut(flat: list[Answer], bounds: Array) -> list[list[Answer]]:
    return [flat[start:end] for start, end in pairwise(bounds.tolist())]
