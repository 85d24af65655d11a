"""Jakob and Gurevych's experiments, on any corpora: the ablation, the baseline and the cross-domain table."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np

from mcx._ext.tables import StringTable
from mcx._parallel import map_blocks
from mcx._types import Array, owners_of, tokens_in
from mcx.datasets.opinions import MarkedTexts
from mcx.evaluation.opinions import Scores, scores_of
from mcx.evaluation.table import Row, Table
from mcx.syntax.annotations import Annotations, Labels
from mcx.syntax.base import BaseParser
from mcx.targets.baseline import ZhuangBaseline
from mcx.targets.marks import Marks, mark_opinions
from mcx.targets.paper import FEATURES, PaperModel, lexicon_spans
from mcx.targets.spans import distinct

ABLATION = [
    *(("tk", "pos", *extra) for size in range(4) for extra in combinations(("dLn", "wDs", "sSn"), size)),
    FEATURES[1:],
]
BASELINE = ()  # stands for Zhuang's method among the feature sets
PUBLISHED = (
    "Published, on the paper's own four corpora: F 49.7 to 70.2 with all five features and 32.2 to 62.5 for "
    "the baseline; across domains, 32 to 52 without tk and under 18 for the baseline."
)


def paper_tables(
    corpora: Mapping[str, MarkedTexts],
    parser: BaseParser,
    folds: int = 10,
    lexicon: Sequence[str] | None = None,
    n_jobs: int | None = -1,
) -> Iterator[Table]:
    """Run the single-domain protocol on each corpus, and the cross-domain one if there are several."""
    for name, corpus in corpora.items():
        if not 2 <= folds <= len(corpus.texts):
            raise ValueError(f"{name} has {len(corpus.texts)} texts, which cannot make {folds} folds")
    trial, names = _Trial(corpora, parser, lexicon), list(corpora)
    given = "expressions given" if lexicon is None else "expressions from the lexicon"

    def cross_validated(features: Sequence[str], domain: int) -> Array:
        members = np.flatnonzero(trial.domains == domain)
        tests = np.array_split(np.random.default_rng(0).permutation(members), folds)
        scores = map_blocks(
            lambda test: trial.run(features, np.setdiff1d(members, test), [test])[0], tests, n_jobs
        )
        return 100 * np.mean(scores, axis=0)

    yield Table(
        f"Opinion targets within one domain, {given}, %",
        ["Features", *(f"{name} {measure}" for name in names for measure in "PRF")],
        [
            [
                _title(features),
                *np.concatenate([cross_validated(features, d) for d in range(len(names))]).tolist(),
            ]
            for features in [*ABLATION, BASELINE]
        ],
        f"Exact spans, averaged over {folds} folds. {PUBLISHED}",
    )
    if len(names) < 2:
        return

    def transfer(sources: tuple[int, ...]) -> list[Row]:
        others = [domain for domain in range(len(names)) if domain not in sources]
        training = np.flatnonzero(np.isin(trial.domains, sources))
        tests = [np.flatnonzero(trial.domains == d) for d in others]
        by_method = [trial.run(features, training, tests) for features in (BASELINE, FEATURES, FEATURES[1:])]
        source = " + ".join(names[domain] for domain in sources)
        return [
            [source, names[domain], *(100 * value for scores in results for value in scores)]
            for domain, *results in zip(others, *by_method, strict=True)
        ]

    sizes = range(1, len(names)) if len(names) <= 4 else (1, len(names) - 1)  # all subsets would be too many
    choices = [sources for size in sizes for sources in combinations(range(len(names)), size)]
    yield Table(
        f"Opinion targets across domains, {given}, %",
        [
            "Training",
            "Test",
            *(f"{method} {m}" for method in ("Baseline", "All five", "No tk") for m in "PRF"),
        ],
        [row for rows in map_blocks(transfer, choices, n_jobs) for row in rows],
        "Exact spans, with counts pooled over the whole test domain.",
    )


def _title(features: Sequence[str]) -> str:
    return ", ".join(features) or "Baseline (Zhuang et al.)"


class _Trial:
    """All corpora, parsed once."""

    def __init__(self, corpora: Mapping[str, MarkedTexts], parser: BaseParser, lexicon: Sequence[str] | None):
        texts = [text for corpus in corpora.values() for text in corpus.texts]
        self.domains = np.repeat(np.arange(len(corpora)), [len(corpus.texts) for corpus in corpora.values()])
        self.syntax, self.lexicon = parser.parse(texts), lexicon
        opinions = [each for corpus in corpora.values() for each in corpus.opinions]
        self.marks = mark_opinions(texts, self.syntax.tokens, opinions)

    def run(self, features: Sequence[str], training: Array, tests: list[Array]) -> list[Scores]:
        syntax, marks = self._subset(training)
        if features == BASELINE:
            baseline = ZhuangBaseline.fit(syntax, marks)
        else:
            model = PaperModel.fit(syntax, marks, features, self.lexicon, n_jobs=1)
        results = []
        for syntax, marks in map(self._subset, tests):
            expressions = distinct(marks.expressions)
            if self.lexicon is not None:
                expressions = lexicon_spans(
                    syntax.tokens, StringTable([word.lower() for word in self.lexicon])
                )
            if features == BASELINE:
                found = baseline.extract(syntax, expressions)
            else:
                found = model.extract(syntax, expressions)[0].targets
            predicted, gold = ({*map(tuple, spans.tolist())} for spans in (found, distinct(marks.targets)))
            results.append(scores_of(len(predicted & gold), len(predicted), len(gold)))
        return results

    def _subset(self, texts: Array) -> tuple[Annotations, Marks]:
        """Just these texts, numbered afresh."""
        tokens, texts = self.syntax.tokens, np.sort(texts)
        spans = np.stack([tokens.text_bounds[texts], tokens.text_bounds[texts + 1]], axis=1)
        places, bounds = tokens_in(spans)
        shifts = bounds[:-1] - spans[:, 0]
        whole, heads = self.syntax, self.syntax.heads[places]
        syntax = Annotations(
            tokens.excerpts(spans),
            Labels(whole.tags.names, whole.tags.ids[places]),
            whole.chunks[places],
            np.where(heads < 0, -1, heads + shifts[owners_of(bounds)]),
            Labels(whole.relations.names, whole.relations.ids[places]),
        )
        marks = self.marks[np.isin(self.marks.texts, texts)]
        owners = np.searchsorted(texts, marks.texts)
        targets, expressions = (
            np.where(s < 0, -1, s + shifts[owners, None]) for s in (marks.targets, marks.expressions)
        )
        return syntax, Marks(owners, targets, expressions, marks.polarities)
