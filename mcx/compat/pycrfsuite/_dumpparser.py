"""What `Tagger.info` and `Tagger.dump` show of a model. The module has python-crfsuite's name."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from mcx._types import owners_of
from mcx.crf.crfsuite import Stored


@dataclass(repr=False)
class ParsedDump:
    """A model's parts. As in CRFsuite's dump, the numbers of names are strings and weights have six places.

    Attributes
    ----------
    header : dict
        The fields of the file's header.
    labels, attributes : dict
        ``{name: number}``.
    transitions : dict
        ``{(label, next label): weight}``.
    state_features : dict
        ``{(attribute, label): weight}``.
    """

    header: dict[str, str] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    attributes: dict[str, str] = field(default_factory=dict)
    transitions: dict[tuple[str, str], float] = field(default_factory=dict)
    state_features: dict[tuple[str, str], float] = field(default_factory=dict)


def describe(model: Stored) -> ParsedDump:
    labels, names, weights = model.labels, model.attributes.tolist(), model.weights
    states = zip(
        owners_of(weights.offsets).tolist(), weights.labels.tolist(), weights.values.tolist(), strict=True
    )
    return ParsedDump(
        {
            key: value.decode()
            if isinstance(value, bytes)
            else f"0x{value:X}"
            if "off_" in key
            else str(value)
            for key, value in model.header._asdict().items()
        },
        {label: str(number) for number, label in enumerate(labels)},
        {name: str(number) for number, name in enumerate(names)},
        {
            (labels[i], labels[j]): round(weights.transitions.item(i, j), 6)
            for i, j in np.argwhere(weights.transitions)
        },
        {(names[attribute], labels[label]): round(value, 6) for attribute, label, value in states},
    )


def dump_lines(info: ParsedDump) -> Iterator[str]:
    """The text of ``crfsuite dump``."""
    sections = {
        "FILEHEADER": (f"{key}: {value}" for key, value in info.header.items()),
        "LABELS": (f"{number:>5}: {name}" for name, number in info.labels.items()),
        "ATTRIBUTES": (f"{number:>5}: {name}" for name, number in info.attributes.items()),
        "TRANSITIONS": (f"(1) {a} --> {b}: {weight:f}" for (a, b), weight in info.transitions.items()),
        "STATE_FEATURES": (f"(0) {a} --> {b}: {weight:f}" for (a, b), weight in info.state_features.items()),
    }
    for title, lines in sections.items():
        yield f"{title} = {{\n"
        yield from (f"  {line}\n" for line in lines)
        yield "}\n\n"
