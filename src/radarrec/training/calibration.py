"""Probabilities that mean what they say, which label smoothing alone does not give."""

import numpy as np
import torch
from torch import Tensor

TEMPERATURES = torch.logspace(-1, 1, 200)  # never exactly 1, which marks a model as uncalibrated


def fit_temperature(logits: Tensor, labels: Tensor) -> Tensor:
    """The divisor of the logits that gives validation data the highest likelihood.

    As in Platt scaling the labels are softened by 1 / (N + 2), or a flawless validation set would
    ask for infinite confidence.
    """
    softening = 1 / (len(labels) + 2)
    logits, labels = logits.cpu(), labels.cpu()
    losses = [
        torch.nn.functional.cross_entropy(logits / t, labels, label_smoothing=softening)
        for t in TEMPERATURES
    ]
    return TEMPERATURES[torch.stack(losses).argmin()]


def calibration_error(confidence: np.ndarray, correct: np.ndarray, bins: int = 10) -> float:
    """The mean gap between confidence and accuracy, over equal bins of confidence."""
    bin_of = np.minimum((confidence * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(bin_of, confidence - correct)).sum() / len(correct))
