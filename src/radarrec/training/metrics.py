"""Scores of a table of predictions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from radarrec.training.calibration import calibration_error

RESAMPLES = 4000


def group_counts(table: pd.DataFrame) -> pd.DataFrame:
    """For each group, how many of its windows were `correct`, of how many `windows`."""
    correct = table["label"] == table["predicted"]
    return correct.groupby(table["group"]).agg(correct="sum", windows="size")


def resampled_sums(counts: np.ndarray) -> np.ndarray:
    """Column sums of [groups, N] counts, with the groups drawn again with replacement."""
    rng, groups = np.random.default_rng(0), len(counts)
    draws = (
        np.bincount(rng.integers(groups, size=groups), minlength=groups) for _ in range(RESAMPLES)
    )
    return np.array([draw @ counts for draw in draws])


def middle_95(values: np.ndarray) -> list[float]:
    return np.quantile(values, [0.025, 0.975]).tolist()


def accuracy_interval(counts: pd.DataFrame) -> list[float] | None:
    """Windows of one group are far from independent, so it is groups that are resampled."""
    if len(counts) < 2:
        return None
    correct, windows = resampled_sums(counts.to_numpy(float)).T
    return middle_95(correct / windows)


def confusion_scores(confusion: np.ndarray, classes: Sequence[str]) -> dict[str, Any]:
    hits, support, claimed = np.diag(confusion), confusion.sum(1), confusion.sum(0)
    total = confusion.sum()
    scores = {
        "precision": hits / np.maximum(claimed, 1),
        "recall": hits / np.maximum(support, 1),
        "f1": 2 * hits / np.maximum(support + claimed, 1),
        "one_vs_rest_accuracy": (total - support - claimed + 2 * hits) / total,
    }

    def averaged(weights: np.ndarray) -> dict[str, float]:
        return {name: float(np.average(values, weights=weights)) for name, values in scores.items()}

    macro = averaged(support + claimed > 0)
    return {
        "accuracy": float(hits.sum() / total),
        "macro_f1": macro["f1"],
        "per_class": {
            label: {
                **{name: float(values[i]) for name, values in scores.items()},
                "support": int(support[i]),
            }
            for i, label in enumerate(classes)
        },
        "macro": macro,
        "weighted": averaged(support),
        "confusion_matrix": confusion.tolist(),
    }


def window_scores(table: pd.DataFrame, classes: Sequence[str]) -> dict[str, Any]:
    """The scores that follow from the confusion matrix, whose rows are the true classes."""
    true, predicted = (
        pd.Index(classes).get_indexer(table[name]) for name in ("label", "predicted")
    )
    confusion = np.bincount(true * len(classes) + predicted, minlength=len(classes) ** 2)
    return confusion_scores(confusion.reshape(len(classes), -1), classes)


def all_scores(table: pd.DataFrame, classes: Sequence[str]) -> dict[str, Any]:
    probabilities = table[[f"p_{name}" for name in classes]]
    verdicts = probabilities.groupby([table["recording"], table["label"]]).mean()
    right_verdicts = np.array(classes)[
        verdicts.to_numpy().argmax(1)
    ] == verdicts.index.get_level_values("label")
    correct = (table["label"] == table["predicted"]).to_numpy()
    counts = group_counts(table)
    return {
        **window_scores(table, classes),
        "accuracy_interval": accuracy_interval(counts),
        "recording_accuracy": float(right_verdicts.mean()),
        "calibration_error": calibration_error(probabilities.to_numpy().max(1), correct),
        "classes": list(classes),
        "test_groups": len(counts),
        "test_recordings": len(verdicts),
    }
