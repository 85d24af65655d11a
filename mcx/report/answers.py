"""Count what each column of text says, where a review has several: pros and cons, or a survey's questions."""

from collections import Counter
from dataclasses import dataclass, field

from mcx._types import KINDS, Heading, owners_of
from mcx.analysis.batches import Batch, Findings
from mcx.text.sections import Joined


@dataclass
class Answers:
    """Each count is of reviews."""

    heading: Heading
    reviews: int = 0  # that say something in this column
    kinds: Counter[str] = field(default_factory=Counter)  # of specific statements
    themes: Counter[tuple[str, str]] = field(default_factory=Counter)  # by name and kind

    @property
    def label(self) -> str:
        return self.heading.question or self.heading.name


def count_answers(answers: dict[str, Answers], batch: Batch, findings: Findings) -> None:
    for headings in dict.fromkeys(text.headings for text in batch.texts if isinstance(text, Joined)):
        for heading in headings:
            answers.setdefault(heading.name, Answers(heading))
    if len(answers) < 2:
        return
    table, themes = findings.statements, findings.themes.lists(findings.catalogue.names)
    arrays = (each.tolist() for each in (owners_of(table.bounds), table.kinds, table.general))
    said: dict[tuple[int, str], list[tuple[str, list[str]]]] = {}
    for column, row, kind, general, own in zip(batch.columns(table), *arrays, themes, strict=True):
        if column is not None:
            said.setdefault((row, column), []).extend([] if general else [(KINDS[kind], own)])
    for (_, column), points in said.items():
        answers[column].reviews += 1
        answers[column].kinds.update({kind for kind, _ in points})
        answers[column].themes.update({(theme, kind) for kind, own in points for theme in own})
