"""Fit the rich extractor's stages and calibrate them, or let them learn on from corrections."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mcx._types import Array
from mcx.crf.labeller import Labeller
from mcx.targets import finder as crfs
from mcx.targets import polarity, stance
from mcx.targets.bags import BagModel
from mcx.targets.confidence import calibrate, judge, uncalibrated
from mcx.targets.context import Context
from mcx.targets.learning import fit_onward, fit_twice
from mcx.targets.marks import Marks
from mcx.targets.rich import RichModel
from mcx.targets.spans import cut_to, distinct

HELD_OUT_EVERY = 6
FEWEST_TO_CALIBRATE = 300  # opinions
SURE_EXPRESSION = 0.4


@dataclass(frozen=True)
class Course:
    """All that is to be learned."""

    context: Context
    marks: Marks
    stances: Marks  # targets with their polarities
    trust: Array  # per token: the weight of its sentence, for the CRFs
    held_out: Array  # per text: whether it serves calibration

    @classmethod
    def of(cls, context: Context, marks: Marks) -> Self:
        targets, expressions = (cut_to(spans, context.bounds) for spans in (marks.targets, marks.expressions))
        marks = replace(marks, targets=targets, expressions=expressions)  # no span takes in its closing mark
        held_out = np.arange(context.tokens.n_texts) % HELD_OUT_EVERY == 0
        held_out &= len(marks) >= FEWEST_TO_CALIBRATE and context.tokens.n_texts >= 5 * HELD_OUT_EVERY
        stances = marks[(marks.polarities >= 0) & (marks.targets[:, 0] >= 0)]
        if len(stances):
            stances = stance.with_mentions(context, stances, marks)
        return cls(context, marks, stances, np.ones(len(context.tokens)), held_out)

    @property
    def stated(self) -> Array:
        """Which opinions have an expression."""
        return self.marks.expressions[:, 0] >= 0

    @property
    def signed(self) -> Marks:
        """The opinions with a polarity and some span."""
        return self.marks[(self.marks.polarities >= 0) & (self.stated | (self.marks.targets[:, 0] >= 0))]


def fit_rich(course: Course, n_jobs: int | None) -> RichModel:
    context, marks, held_out = course.context, course.marks, course.held_out
    finder_templates, linker_templates = crfs.templates_for(context)
    lesson = crfs.finder_lesson(context.with_nouns_hidden(), marks, course.trust, bool(course.stated.any()))
    finders = fit_twice(
        finder_templates, lesson, replace(crfs.FINDER_SETTINGS, n_jobs=n_jobs), held_out
    ).labellers()
    linkers: tuple[Labeller | None, ...] = None, None
    polarities: tuple[BagModel | None, ...] = None, None
    stances = polarities
    if course.stated.any():
        lesson, settings = (
            crfs.linker_lesson(context, marks, course.trust),
            replace(crfs.LINKER_SETTINGS, n_jobs=n_jobs),
        )
        linkers = fit_twice(linker_templates, lesson, settings, held_out).labellers()
    if len(course.signed):
        lesson, settings = (
            polarity.polarity_lesson(context, course.signed),
            replace(polarity.SETTINGS, n_jobs=n_jobs),
        )
        polarities = BagModel.fit(polarity.TEMPLATES, lesson, settings, held_out, polarity.NEGLIGIBLE)
    if len(course.stances):
        lesson, settings = (
            stance.stance_lesson(context, course.stances),
            replace(stance.SETTINGS, n_jobs=n_jobs),
        )
        templates = stance.TEMPLATES + stance.STATEMENT_TEMPLATES * ("kind" in context.columns)
        stances = BagModel.fit(templates, lesson, settings, held_out, stance.NEGLIGIBLE)
    lone, start = bool(((marks.targets[:, 0] >= 0) & ~course.stated).any()), np.stack([uncalibrated()] * 2)
    trial, final = (
        RichModel(
            finders[at],
            linkers[at],
            polarities[at],
            lone,
            start,
            lone,
            stances[at],
            sure_expression=SURE_EXPRESSION,
        )
        for at in range(2)
    )
    if not held_out.any():
        return final
    trial = replace(trial, calibration=_calibration(trial, course))
    mixing, known = None, course.stances[held_out[course.stances.texts]]
    if len(known):
        mixing = stance.fit_mixing(trial.evidence(context, known.targets)[0], known.polarities)
    return replace(final, calibration=trial.calibration, mixing=mixing)


def update_rich(model: RichModel, course: Course, n_jobs: int | None) -> RichModel:
    """Each stage that the model has learns what the course says of it. The calibration stays."""
    context, marks = course.context, course.marks
    lesson = crfs.finder_lesson(context, marks, course.trust, model.linker is not None)
    finder = fit_onward(model.finder, lesson, n_jobs)
    linker, polarities, stances = model.linker, model.polarity, model.stance
    if linker and course.stated.any():
        lesson = crfs.linker_lesson(context, marks, course.trust)
        linker = fit_onward(linker, lesson, n_jobs)
    if polarities and len(course.signed):
        polarities = polarities.updated(polarity.polarity_lesson(context, course.signed), n_jobs)
    if stances and len(course.stances):
        stances = stances.updated(stance.stance_lesson(context, course.stances), n_jobs)
    return replace(model, finder=finder, linker=linker, polarity=polarities, stance=stances)


def _calibration(trial: RichModel, course: Course) -> Array:
    marks, held_out = course.marks, course.held_out
    # All targets are marked, but only a text whose expressions all are can say that a bare one is wrong.
    complete = held_out.copy()
    complete[marks.texts[~course.stated]] = False
    calibration = []
    for given in (None, distinct(marks.expressions[held_out[marks.texts]])):
        opinions, features, _ = trial.candidates(course.context, given)
        checked = np.where(opinions.targets[:, 0] >= 0, held_out[opinions.texts], complete[opinions.texts])
        checked &= course.trust[np.maximum(opinions.targets, opinions.expressions)[:, 0]] > 0
        calibration.append(calibrate(features[checked], judge(opinions[checked], marks)))
    return np.stack(calibration)
