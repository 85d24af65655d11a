"""The trainer that the estimator uses unless it is given another."""

from typing import Any

from mcx.compat.pycrfsuite import Trainer
from mcx.evaluation.table import Table

_FIELDS = {
    "num": "Iter {:<3}",
    "time": "time={:<5.2f}",
    "loss": "loss={:<8.2f}",
    "active_features": "active={:<5}",
    "avg_precision": "precision={:.3f} ",
    "avg_recall": "recall={:.3f} ",
    "avg_f1": "F1={:.3f} ",
    "item_accuracy_float": "Acc(item/seq)={:.3f}",
    "instance_accuracy_float": "{:.3f} ",
    "feature_norm": "feature_norm={:.2f}",
}


class LinePerIterationTrainer(Trainer):
    """Prints one line for an iteration, and in the end a table of the held-out scores."""

    def on_iteration(self, log: str, info: dict[str, Any]) -> None:
        print(*(field.format(info[name]) for name, field in _FIELDS.items() if name in info))

    def on_optimization_end(self, log: str) -> None:
        rows = [
            [
                label,
                *(f"{share or 0:.3f}" for share in (score.precision, score.recall, score.f1)),
                str(score.ref),
            ]
            for label, score in sorted((self.logparser.last_iteration or {}).get("scores", {}).items())
        ]
        if rows:
            print(Table("Held-out scores", ["Label", "Precision", "Recall", "F1", "Support"], rows))
        super().on_optimization_end(log)
