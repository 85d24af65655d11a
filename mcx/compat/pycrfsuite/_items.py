"""A sequence's tokens and labels, as python-crfsuite takes them."""

from collections.abc import Iterable
from typing import Any

from mcx._ext.attributes import ItemReader
from mcx.crf.weights import MAX_MAGNITUDE


class ItemSequence(ItemReader):
    """A sequence whose features are read once, for any number of trainers and taggers.

    Parameters
    ----------
    pyseq : iterable of tokens
        Each is a dict of features or a list of strings, as for `mcx.CRF`.
    """

    __slots__ = ()

    def __init__(self, pyseq: Iterable[Any]) -> None:
        super().__init__(MAX_MAGNITUDE, True)
        self.read(pyseq)

    def items(self) -> list[dict[str, float]]:
        """Show the attributes.

        Returns
        -------
        list of dict
            ``{attribute: value}`` for each token. A repeated attribute counts each time, but shows its last value.
        """
        return self.as_dicts(adding=False)

    def __len__(self) -> int:
        return self.n_tokens

    def __repr__(self) -> str:
        return f"<ItemSequence of size {len(self)}>"


def read_items(xseq: Any) -> ItemReader:
    """Like `ItemSequence`, without the call of its Python constructor."""
    reader = ItemReader(MAX_MAGNITUDE, True)
    reader.read(xseq)
    return reader


def as_label(label: Any) -> str:
    if not isinstance(label, str | bytes):
        raise TypeError(f"a label must be a string, not {label!r:.60}; mcx.CRF takes labels of other types")
    return (label.decode() if isinstance(label, bytes) else str.__str__(label)).partition("\0")[0]
