"""The two CRFs of the rich extractor.

The finder reads a sentence and marks expressions and targets together. The linker reads the words around
one expression and marks the targets of that expression, or none.
"""

import numpy as np

from mcx._types import Array, tokens_in
from mcx.crf.labeller import Labeller
from mcx.crf.settings import Settings
from mcx.targets.context import Context
from mcx.targets.learning import Lesson
from mcx.targets.marks import Marks
from mcx.targets.spans import Likely, distinct, label_count, likely_spans, widened, write_labels

# Expressions with and without a stated target look different, and the difference helps to find targets.
TARGET, EXPRESSION, BARE_EXPRESSION = range(3)
FINDER_LABELS, LINKER_LABELS = label_count(3), label_count(1)
REACH = 10  # tokens on either side of an expression in which its targets are sought

FINDER_TEMPLATES = """
    word  word[-1]  word[1]  word[-1]|word  word|word[1]  suffix3|tag  class2  class3  class2[-1]  class2[1]
    class1[-2]  class1[2]  class1|class1[1]  tag[-1]|tag|tag[1]  word[-1]|tag  word|relation  shape|chunk
    polarity|tag  polarity[-1]|tag[-1]|tag  nearest|tag  chunk|relation|head_polarity  children|tag
    relation|tag|head_tag|reach  relation|head_class2  relation|head_relation|tag  child_polarity|tag|relation
    subject|tag|polarity  relation[-1]|relation|relation[1]  length|tag|place  ending|mood|tag  spread|judged|tag
    judged|chunk|relation  relation|head_word  tag|word[1]  class1[-1]|class1  polarity[1]|tag[1]|tag  class1
""".split()
LINKER_TEMPLATES = """
    word  class3  word[-1]  word[1]  class1|distance  tag[-1]|tag|tag[1]  chunk|relation  chunk|between_kinds
    tag|between_tags  tag|between_words  between_kinds|relation|tag  path_tags  path|anchor_word
    path|anchor_tag|anchor_relation  path|class2  path|chunk|other  distance|opening  distance|tag|anchor_class2
    distance|anchor_children|tag  word|distance  other|distance|tag  path[1]|relation  spread|judged|tag
""".split()
# An extractor that reads statements has these too. For speed it drops those that its classes of words make up for;
# and it drops "place", since its corpora differ in whether a text is a sentence or a review.
_DROPPED = """
    class1  class3  class2[-1]  class2[1]  class1[-2]  class1[-1]|class1  polarity[1]|tag[1]|tag
    polarity[-1]|tag[-1]|tag  relation|head_word  tag|word[1]  judged|chunk|relation  relation|head_relation|tag
    length|tag|place  word|distance  path[1]|relation  chunk|relation  class1|distance
""".split()
FINDER_STATEMENT_TEMPLATES = """
    topic1|tag  topic2  sense  sense[-1]  sense[1]  kind|tag|relation  kind|sense  kind|edge|chunk
""".split()
LINKER_STATEMENT_TEMPLATES = (
    "topic2  apart|distance|tag  anchor_kind|distance|relation  topic1|chunk  anchor_subject|path".split()
)
# Accuracy on held-out texts stops rising long before the objective converges.
FINDER_SETTINGS = Settings(c2=2.0, max_iterations=32, all_possible_transitions=True)
LINKER_SETTINGS = Settings(c2=1.0, max_iterations=24, all_possible_transitions=True)


def templates_for(context: Context) -> tuple[list[str], list[str]]:
    """The finder's and the linker's."""
    if "kind" not in context.columns:
        return FINDER_TEMPLATES, LINKER_TEMPLATES
    finder, linker = (
        [each for each in own if each not in _DROPPED] for own in (FINDER_TEMPLATES, LINKER_TEMPLATES)
    )
    return finder + FINDER_STATEMENT_TEMPLATES, linker + LINKER_STATEMENT_TEMPLATES


def finder_lesson(context: Context, marks: Marks, trust: Array, with_expressions: bool) -> Lesson:
    """All the sentences. `trust` is each token's weight, and `with_expressions` whether the model knows any."""
    tokens = context.tokens
    labels = np.zeros(len(tokens), dtype=np.int32)
    write_labels(labels, distinct(marks.targets), TARGET)
    write_labels(labels, distinct(marks.expressions[marks.targets[:, 0] >= 0]), EXPRESSION)
    write_labels(labels, distinct(marks.expressions), BARE_EXPRESSION)
    allowed = None
    if (unknown := marks.expressions[:, 0] < 0).any() and with_expressions:
        # Where an opinion's expression is not marked, any unmarked token of its text may belong to it.
        in_doubt = np.repeat(
            np.isin(np.arange(tokens.n_texts), marks.texts[unknown]), np.diff(tokens.text_bounds)
        )
        labels[in_doubt & (labels == 0)] = -1
        # Labels 1 to 4 are a target's, and all targets are marked, so a token in doubt takes none of them.
        allowed = np.broadcast_to(
            ~np.isin(np.arange(FINDER_LABELS), range(1, 5)), (len(tokens), FINDER_LABELS)
        )
    firsts = context.bounds[:-1]
    texts = np.searchsorted(tokens.text_bounds, firsts, side="right") - 1
    return Lesson(context.columns, context.bounds, labels, FINDER_LABELS, texts, trust[firsts], allowed)


def linker_lesson(context: Context, marks: Marks, trust: Array) -> Lesson:
    """One window for each distinct expression. There must be at least one."""
    marks = marks[marks.expressions[:, 0] >= 0]
    expressions, first, which = np.unique(marks.expressions, axis=0, return_index=True, return_inverse=True)
    windows = widened(expressions, REACH, context.bounds)
    columns, bounds = context.around(expressions, windows)
    which = which.ravel()
    (starts, ends), own, window = marks.targets.T, marks.expressions, windows[which]
    in_reach = (
        (starts >= window[:, 0]) & (ends <= window[:, 1]) & ((ends <= own[:, 0]) | (starts >= own[:, 1]))
    )
    labels = np.zeros(bounds[-1], dtype=np.int32)
    write_labels(labels, (marks.targets + (bounds[which] - window[:, 0])[:, None])[in_reach], TARGET)
    return Lesson(columns, bounds, labels, LINKER_LABELS, marks.texts[first], trust[expressions[:, 0]])


def find(finder: Labeller, context: Context, floor: float, given: Array | None) -> Likely:
    """List the likely targets and expressions. If expressions are `given`, there are no others."""
    lattice = finder.lattice(context.columns, context.bounds)
    if given is not None:
        labels = np.zeros(len(context.tokens), dtype=np.int32)
        write_labels(labels, given, 0)
        lattice.scores[~_labels_agreeing_with_given()[labels]] = -np.inf
    return likely_spans(lattice, floor)


def _labels_agreeing_with_given() -> Array:
    """For each label of a token among the given expressions, a mask of the finder's labels that it may take."""
    allowed = np.zeros((label_count(1), FINDER_LABELS), dtype=bool)
    allowed[0, : label_count(1)] = True  # outside them: nothing, or part of a target
    places = np.arange(1, label_count(1))  # begin, inside, end and single
    for kind in (EXPRESSION, BARE_EXPRESSION):  # inside one: the same place in either kind of expression
        allowed[places, 4 * kind + places] = True
    return allowed


def link(
    linker: Labeller, context: Context, expressions: Array, sure: Array, floor: float
) -> tuple[Array, Array, Array]:
    """List each expression's likely targets, and NO_SPAN for its having none.

    Only the `sure` expressions count as others in a window.
    Returns the expression's row, the target and its probability.
    """
    windows = widened(expressions, REACH, context.bounds)
    columns, bounds = context.around(expressions, windows, sure)
    lattice = linker.lattice(columns, bounds)
    shifts = windows[:, :1] - bounds[:-1, None]
    lattice.scores[tokens_in(expressions - shifts)[0], 1:] = -np.inf
    likely = likely_spans(lattice, floor)
    rows = np.searchsorted(bounds, likely.spans[:, 0], side="right") - 1
    return (
        np.concatenate([rows, np.arange(len(expressions))]),
        np.concatenate([likely.spans + shifts[rows], np.full_like(expressions, -1)]),
        np.concatenate([likely.probabilities, likely.empty]),
    )
