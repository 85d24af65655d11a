"""Train and tag on files: CoNLL columns for a CRF with templates, and otherwise CRFsuite's text format."""

from collections.abc import Iterator
from itertools import islice, tee
from typing import Any, NamedTuple

from mcx._types import StrPath
from mcx.crf.encoders import RowEncoder
from mcx.crf.estimator import CRF
from mcx.crf.templates import Templates
from mcx.datasets.columns import read_columns, read_crfsuite

BATCH_SEQUENCES = 1000


class Tagged(NamedTuple):
    text: str  # the lines to write, and a blank one
    true: list[str]
    predicted: list[str]


def load_tagger(path: StrPath, n_jobs: int) -> CRF:
    """Load a model of mcx or of CRFsuite."""
    crf = CRF(model_filename=path, n_jobs=n_jobs)
    encoder = crf._fitted().encoder
    return crf.set_params(templates=encoder.templates.patterns if isinstance(encoder, RowEncoder) else None)


def fit_file(crf: CRF, path: StrPath, held_out: StrPath | None) -> CRF:
    weights: list[float] = []  # complete by the time that `fit` has read the sequences

    def split(source: StrPath, seen: list[float]) -> tuple[Iterator[Any], Iterator[Any]]:
        first, second = tee(_read(crf, source, labelled=True))

        def label_lists() -> Iterator[list[str]]:
            for _, labels, weight in second:
                seen.append(weight)
                yield labels

        return (sequence for sequence, _, _ in first), label_lists()

    return crf.fit(*split(path, weights), *(split(held_out, []) if held_out else ()), sample_weight=weights)


def tag_file(crf: CRF, path: StrPath, *, bio: bool, marginals: bool, labelled: bool) -> Iterator[Tagged]:
    source = _read(crf, path, labelled)
    while batch := list(islice(source, BATCH_SEQUENCES)):
        X = [sequence for sequence, _, _ in batch]
        predicted = crf.predict(X, bio=bio)
        shares = crf.predict_marginals(X, bio=bio) if marginals else None
        for index, ((sequence, true, _), labels) in enumerate(zip(batch, predicted, strict=True)):
            lines = []
            for token, label in enumerate(labels):
                cells = [*(sequence[token] if crf.templates else ()), str(label)]
                if shares is not None:
                    cells.append(f"{shares[index][token][label]:.6f}")
                lines.append("\t".join(cells) + "\n")
            yield Tagged("".join(lines) + "\n", true, [str(label) for label in labels])


def _read(crf: CRF, path: StrPath, labelled: bool) -> Iterator[tuple[list[Any], list[str], float]]:
    if crf.templates is None:
        for index, (items, labels, weight) in enumerate(read_crfsuite(path)):
            if index == 0 and not any(items) and any(" " in label for label in labels):
                raise ValueError(
                    f"{path} has no tabs, so it is not in CRFsuite's format; columns need templates"
                )
            if labelled and "" in labels:
                raise ValueError(f"{path}: sequence {index}, token {labels.index('')} has no label")
            yield items, labels, weight
        return
    needed = 1 + max((int(name) for name in Templates(crf.templates).columns if name.isdecimal()), default=-1)
    for rows in read_columns(path):
        if len(rows[0]) < needed + labelled:
            label = " and then the label" if labelled else ""
            raise ValueError(f"{path} has {len(rows[0])} columns, but the templates need {needed}{label}")
        yield rows, [row[-1] for row in rows], 1.0
