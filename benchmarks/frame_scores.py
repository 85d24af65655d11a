"""Score frames that name only a few of a file's topics, as people's first frames do."""

from pathlib import Path

import numpy as np
from theme_scores import reviews, roast, short_texts

import mcx

NAMES_IN_A_FRAME = 2
BANKING_FRAMES = 6
# Each theme's name, and the part of a ROAST category or app topic that it stands for.
NAMED = {
    "roast hotels": {
        "Location": "location",
        "Cleanliness": "cleanliness",
        "Price": "prices",
        "Food": "food_drinks",
        "Service": "service",
        "Comfort": "comfort",
    },
    "roast food": {"Price": "prices", "Delivery": "shipment"},
    "roast courses": {
        "Assignments": "assignments",
        "Workload": "workload",
        "Teacher": "faculty",
        "Grades": "grades",
    },
    "roast phones": {"Battery": "battery", "Price": "price", "Camera": "camera", "Display": "display"},
    "app_topics": {"Battery": "battery", "Privacy": "privacy", "Memory": "memory", "Security": "security"},
}
# Settings were chosen on the first group, though with one look at the second, which is reported.
CORPORA = (
    ("roast hotels", "roast food", "oposum tv", "banking77 train"),
    ("roast courses", "roast phones", "app_topics", "oposum vacuums", "oposum boots", "banking77 test"),
)


def partial_frames(data: Path, corpus: str) -> list[float]:
    """The mean precision, recall and F1 of a theme's texts, in %, when the frame is its name and one other."""
    if corpus in NAMED:
        texts, topics = _mentioned(data, corpus)
        truth = {
            name: {row for row, own in enumerate(topics) if part in own}
            for name, part in NAMED[corpus].items()
        }
    else:
        texts, labels = short_texts(data, corpus)
        truth = {
            name: {row for row, label in enumerate(labels) if label == name} for name in dict.fromkeys(labels)
        }
    names, figures = list(truth)[: BANKING_FRAMES * NAMES_IN_A_FRAME], []
    for first in range(0, len(names), NAMES_IN_A_FRAME):
        frame = names[first : first + NAMES_IN_A_FRAME]
        for name, found in zip(frame, _found(texts, frame, corpus in NAMED), strict=True):
            right, wanted = len(found & truth[name]), len(truth[name])
            figures.append([right / max(1, len(found)), right / wanted, 2 * right / (len(found) + wanted)])
    return (100 * np.mean(figures, axis=0)).tolist()


def _found(texts: list[str], frame: list[str], by_statement: bool) -> list[set[int]]:
    if by_statement:
        themes = mcx.analyze(texts, opinions=False, themes=frame).themes()
        return [set(themes[name].rows()) for name in frame]
    assigned = mcx.ThemeModel(frame=frame).fit(texts).predict_all(texts)
    return [{row for row, own in enumerate(assigned) if name in own} for name in frame]


def _mentioned(data: Path, corpus: str) -> tuple[list[str], list[set[str]]]:
    """Distinct reviews, and the words of the categories that each praises or criticises."""
    if corpus == "app_topics":
        return reviews(data, corpus)
    texts, opinions = roast(data, corpus)
    return texts, [{part for _, category, *_ in own for part in category.split()} for own in opinions]
