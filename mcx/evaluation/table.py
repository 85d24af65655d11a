"""The table that every evaluation protocol can print."""

from dataclasses import dataclass
from typing import TypeAlias

Row: TypeAlias = list[str | int | float | None]


@dataclass(frozen=True)
class Table:
    """Figures with their names and method. ``str(table)`` is Markdown that also reads well in a terminal."""

    title: str
    columns: list[str]
    rows: list[Row]
    note: str = ""
    decimals: int = 1

    def __str__(self) -> str:
        cells = [self.columns, *([self._show(value) for value in row] for row in self.rows)]
        widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
        cells.insert(1, ["-" * width for width in widths])
        lines = ["| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in cells]
        return "\n".join([f"### {self.title}", "", *lines, *(["", self.note] if self.note else [])])

    def _show(self, value: str | int | float | None) -> str:
        if isinstance(value, float):
            return f"{value:.{self.decimals}f}"
        return "" if value is None else str(value).replace("|", "\\|")


def show_interval(interval: tuple[float, float]) -> str:
    """An interval of shares, in percent."""
    low, high = interval
    return f"{100 * low:.1f} to {100 * high:.1f}"
