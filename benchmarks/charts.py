"""The two charts of the results page."""

import re

import matplotlib.pyplot as plt
import numpy as np

BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#999999"  # told apart by colour-blind readers too
plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "mcx", "font.size": 9, "font.family": "sans-serif"}


def save(figure, path):
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, bbox_inches="tight", metadata={"Date": None})


def number(cell):
    found = re.search(r"\d[\d,.]*", cell)
    return float(found[0].replace(",", "")) if found else np.nan


def speed_chart(table_rows, path):
    """Each row is a measure, its result, its target and its peer, as the page shows them."""
    ratios = [row for row in table_rows if row[1].endswith("×") and row[3]]
    values, targets = (np.array([number(row[column]) for row in ratios]) for column in (1, 2))
    figure, axes = plt.subplots(figsize=(6, 0.22 * len(ratios) + 0.6))
    rows = np.arange(len(ratios))
    bars = axes.barh(rows, values - 1, left=1, color=np.where(values < targets, ORANGE, BLUE))
    for bar, row, value, end in zip(bars, rows, values, np.fmax(values, targets), strict=True):
        axes.text(end * 1.06, row + 0.25, f"{value:.1f}×", color=bar.get_facecolor())
    axes.plot(targets, rows, "k|", markersize=11)
    axes.set(xscale="log", yticks=rows, yticklabels=[row[0] for row in ratios], ylim=(len(rows), -1))
    axes.set_xlabel("Times as fast as the peer. A black mark is the goal, and an orange bar misses it.")
    axes.xaxis.set_major_formatter("{x:g}")
    save(figure, path)


def accuracy_chart(panels, path):
    """Each panel is a table, and the columns of it to draw."""
    heights = [len(table.rows) for table, _ in panels]
    figure, all_axes = plt.subplots(len(panels), figsize=(6, 0.36 * sum(heights)), height_ratios=heights)
    figure.subplots_adjust(hspace=0.3)
    for axes, (table, names) in zip(all_axes, panels, strict=True):
        for name, colour, marker in zip(names, (GREY, BLUE, ORANGE), "so^", strict=False):
            values = [number(row[table.columns.index(name)]) for row in table.rows]
            axes.plot(values, [row[0] for row in table.rows], marker, color=colour, label=name)
        axes.set_title(table.title, loc="left")
        axes.invert_yaxis()
        axes.grid(alpha=0.3)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    save(figure, path)
