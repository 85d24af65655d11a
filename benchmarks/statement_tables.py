"""The accuracy of statements, beside DistilBERT. It needs the trial network that ``make models`` leaves."""

import json
import sys
from pathlib import Path

import numpy as np
import statement_scores as scores
from peers import distilbert_signs
from sklearn.metrics import precision_recall_fscore_support
from tables import main

from mcx._archive import bundled_arrays
from mcx._types import KINDS
from mcx.evaluation import calibration_error
from mcx.evaluation.table import Table
from mcx.statements.judgements import CLASSES
from mcx.statements.learning import corrected_model
from mcx.statements.model import StatementModel
from mcx.text.pieces import PieceTable
from mcx.text.tokens import tokenize

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "training"))
from corpora import TRIAL_DOMAINS, work_folder  # noqa: E402

from examples import LETTERS, examples  # noqa: E402

CORRECTIONS = 100
DRAWS = 5


def trial_model():
    with np.load(work_folder() / "trial-judge.npz") as arrays:
        return StatementModel.of(PieceTable.pretrained(), bundled_arrays("splitter"), dict(arrays))


def kind_of(example):
    return KINDS.index(list(CLASSES.values())[LETTERS.index(example.labels)])


def polarity_table(data):
    bundled, trial = StatementModel.pretrained(), trial_model()
    corpora = [("OpeNER English test", bundled, scores.opener(data, "test"))]
    corpora += [("DynaSent round 1 test", bundled, scores.dynasent(data, "test"))]
    corpora += [
        (f"Feedback on {name}, left out", trial, scores.feedback(data, name)) for name in TRIAL_DOMAINS
    ]
    rows = [
        [
            name,
            len(texts),
            *(
                scores.balanced_accuracy(signs, found)
                for found in (scores.leanings(model, texts), distilbert_signs(texts))
            ),
        ]
        for name, model, (texts, signs) in corpora
    ]
    rows.append(["Mean", None, *np.mean([row[2:] for row in rows], axis=0).tolist()])
    note = (
        "A text's statements vote by their confidence, and a text with only facts counts as half right. The last"
        f" two are the reviews of up to {scores.LONGEST} words, scored by a trial network that never saw those"
        " domains and had less teaching, so it is weaker than the bundled one; the word vectors saw their texts."
        " DynaSent's dev split was among mcx's training data."
    )
    return Table(
        "Complaint or praise: balanced accuracy, %",
        ["Texts", "Number", "mcx", "DistilBERT SST-2"],
        rows,
        note,
    )


def minibar_table(data):
    halves = {"Odd rows": slice(1, None, 2), "Even rows (development)": slice(0, None, 2)}
    rows = [
        [name, *scores.minibar_f1(StatementModel.pretrained(), data, half).values()]
        for name, half in halves.items()
    ]
    note = (
        "The mean of MiniBAR's two apps, against people's labels. The bundled model was trained on neither."
    )
    return Table(
        "Reviews with a specific complaint, or a request: F1, %",
        ["Reviews", "Complaint", "Request"],
        rows,
        note,
    )


def kinds_table():
    held_out = [each for each in examples("test") if not each.domain.startswith("written")]
    judgements = StatementModel.pretrained().read_whole(tokenize([each.text for each in held_out]))
    truth, (found, general) = np.array(list(map(kind_of, held_out))), judgements.kinds()
    verdicts = np.array([each.labels in "cp" for each in held_out])
    figures = [*zip(*precision_recall_fscore_support(truth, found), strict=True)]
    figures.append([each[1] for each in precision_recall_fscore_support(verdicts, general)])
    names = [*KINDS, "general verdict"]
    rows = [
        [name, int(count), *(100 * np.array(shares)).tolist()]
        for name, (*shares, count) in zip(names, figures, strict=True)
    ]
    error = calibration_error(truth, judgements.kind_probabilities(), np.arange(len(KINDS)))
    note = (
        f"Model-labelled statements of real reviews, set aside before training. {np.mean(truth == found):.1%} get their"
        f" kind, and the confidence is {100 * error:.1f} points from the share that is right."
    )
    return Table("Each kind, %", ["Kind", "Number", "Precision", "Recall", "F1"], rows, note)


def wording_table():
    rows = []
    for name, pairs in json.loads((ROOT / "tests/statements/wording.json").read_text("utf-8")).items():
        table = scores.statements(StatementModel.pretrained(), [text for text, _ in pairs])
        right = sum(
            [each.kind for each in table.of_text(row)] == kinds for row, (_, kinds) in enumerate(pairs)
        )
        rows.append([name, right, len(pairs)])
    note = (
        "Model-written examples that are in no training file. Right means every cut and every kind."
        " Development figures: they guided the choice of training examples."
    )
    return Table("Kinds of wording", ["Wording", "Right", "Of"], rows, note)


def corrections_row(name, model, texts, kinds, others, only_errors):
    """The errors on the rest of a domain and the accuracy on `others`, before and after correcting some statements."""

    def judged(model, texts):
        return model.read_whole(tokenize(texts)).kinds()[0]

    wrong, figures = judged(model, texts) != kinds, []
    for draw in range(DRAWS):
        order = np.random.default_rng(draw).permutation(len(texts))
        pool, rest = np.array_split(order, 2)
        taught = (pool[wrong[pool]] if only_errors else pool)[:CORRECTIONS]
        updated = corrected_model(model, [texts[row] for row in taught], kinds[taught])
        after = judged(updated, texts) != kinds
        elsewhere = [np.mean(judged(each, others[0]) == others[1]) for each in (model, updated)]
        figures.append([len(taught) / 100, wrong[rest].mean(), after[rest].mean(), *elsewhere])
    count, before, after, *elsewhere = 100 * np.mean(figures, axis=0)
    return [name, round(count), before, after, 100 * (1 - after / before), elsewhere[1] - elsewhere[0]]


def corrections_table(data):
    labelled = [
        each for split in ("train", "dev", "test") for each in examples(split) if len(each.labels) == 1
    ]
    elsewhere = [each for each in examples("test") if each.domain not in TRIAL_DOMAINS]
    others = [each.text for each in elsewhere], np.array(list(map(kind_of, elsewhere)))
    domains = {}
    for name in TRIAL_DOMAINS:
        own = [each for each in labelled if each.domain == name]
        domains[f"{name} (model-labelled)"] = [each.text for each in own], np.array(list(map(kind_of, own)))
    texts, signs = scores.opener(data, "train")
    domains["OpeNER English train"] = (
        texts,
        np.where(signs > 0, KINDS.index("praise"), KINDS.index("complaint")),
    )
    rows = [
        corrections_row(f"{name}, {how}", trial_model(), *domain, others, only_errors)
        for name, domain in domains.items()
        for how, only_errors in (("errors only", True), ("any statements", False))
    ]
    note = (
        f"Means of {DRAWS} draws, with the trial network. Up to {CORRECTIONS} statements come from one half of a"
        " domain, and the other half is scored. Development figures: the penalty was chosen on them."
    )
    columns = [
        "Domain and corrections",
        "Number",
        "Errors before",
        "After",
        "Share gone",
        "Accuracy elsewhere, change",
    ]
    return Table("Learning from corrected kinds, %", columns, rows, note)


def tables(data):
    yield from (
        polarity_table(data),
        minibar_table(data),
        kinds_table(),
        wording_table(),
        corrections_table(data),
    )


if __name__ == "__main__":
    main(tables)
