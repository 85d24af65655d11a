"""A parser's accuracy on treebanks."""

from collections.abc import Iterable
from pathlib import Path

from mcx.datasets.conllu import read_conllu
from mcx.evaluation.table import Row, Table
from mcx.syntax.base import BaseParser
from mcx.syntax.parser import careless


def parser_table(parser: BaseParser, treebanks: Iterable[Path]) -> Table:
    rows: list[Row] = []
    for path in treebanks:
        trees = read_conllu(path)
        for style, version in (
            ("as written", trees),
            ("lower case, no punctuation", [*map(careless, trees)]),
        ):
            rows.append(
                [f"{path.name}, {style}", *(100 * share for share in parser._score_trees(version).values())]
            )
    note = "From the treebank's words, with predicted tags. Punctuation counts; subtypes of relations do not."
    return Table("Tagging and parsing, %", ["Treebank", "UPOS", "UAS", "LAS"], rows, note)
