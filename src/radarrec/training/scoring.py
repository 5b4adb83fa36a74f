"""Scoring a recognizer on labelled recordings, never on any that shaped it."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from radarrec.data.dataset import Dataset
from radarrec.data.windows import window_starts
from radarrec.errors import RadarrecError, some
from radarrec.inference.prediction import Prediction, window_table
from radarrec.inference.recognizer import Recognizer
from radarrec.settings import NoiseSettings
from radarrec.training.metrics import all_scores, window_scores

FEW_GROUPS = 20


def score(
    recognizer: Recognizer, dataset: Dataset, noise: NoiseSettings
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The predictions and metrics.

    A recording that a fold held out is scored by that fold, and a new one by all folds together.
    """
    known, members = recognizer.description, recognizer.members
    seen = {fingerprint for member in members for fingerprint in member.seen}
    spellings = {name.casefold(): name for name in known.classes} | {
        name: name for name in known.classes
    }
    predictions, folds, new = [], [], []
    left_out: dict[str, list[str]] = {}
    for recording, fingerprint in zip(dataset, dataset.fingerprints, strict=True):
        label = spellings.get(str(recording.label)) or spellings.get(
            str(recording.label).casefold()
        )
        jobs = [
            (k, [m], np.array(m.held_out[fingerprint]))
            for k, m in enumerate(members)
            if fingerprint in m.held_out
        ]
        starts = window_starts(recording, known.window, known.stride)
        if label is None:
            reason = f"of class {recording.label}, which the model does not know"
        elif not jobs and fingerprint in seen:
            reason = "that the model was trained or validated on"
        elif not len(starts):
            reason = f"without {known.window} unbroken frames"
        else:
            new += [recording] * (not jobs)
            recording = recording if label == recording.label else replace(recording, label=label)
            for fold, scorers, chosen in jobs or [(-1, members, starts)]:
                probabilities = recognizer.score_windows(recording, chosen, scorers, noise)
                predictions.append(Prediction(recording, known.classes, chosen, probabilities))
                folds += [fold] * len(chosen)
            continue
        left_out.setdefault(reason, []).append(recording.name)

    omissions = [
        f"Left out {len(names)} recording(s) {reason}." for reason, names in left_out.items()
    ]
    if not predictions:
        raise RadarrecError(
            f"Nothing is left to score. {' '.join(omissions)} Give new recordings of "
            f"{some(known.classes, 8)}."
        )
    table = window_table(predictions).assign(fold=folds)
    metrics = all_scores(table, known.classes)
    protocol = known.protocol
    if new:
        protocol = (
            f"{len(new)} recording(s) new to the model"
            + f", with others held out by its {protocol}" * (max(folds) >= 0)
        )
    if noise.snr_db is not None:
        protocol += f"; tested with {noise.kind} noise at {noise.snr_db:g} dB"
    familiar = sorted({item.group for item in new if item.group in known.training_groups})
    notes = [
        f"New recordings share the group name(s) {some(map(str, familiar))} with training data."
    ] * bool(familiar)
    return table, {
        **metrics,
        "folds": [
            {"fold": fold, "windows": len(rows)}
            | {key: window_scores(rows, known.classes)[key] for key in ("accuracy", "macro_f1")}
            for fold, rows in table.groupby("fold")
        ],
        "protocol": protocol + "; simulated data" * dataset.simulated,
        "simulated": dataset.simulated,
        "left_out": omissions,
        "notes": notes + _interval_notes(metrics),
    }


def _interval_notes(metrics: dict[str, Any]) -> list[str]:
    groups = metrics["test_groups"]
    if metrics["accuracy"] == 1:
        return [
            "With no error to resample, the interval has no width. "
            f"{groups} flawless group(s) still "
            f"allow that up to {1 - 0.05 ** (1 / groups):.0%} of new groups have errors."
        ]
    if groups < FEW_GROUPS:
        return [
            f"An interval from {groups} test group(s) tends to be too narrow. "
            "split.folds=5 tests on all."
        ]
    return []
