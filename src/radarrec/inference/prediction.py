"""What a recognizer says of one recording."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from radarrec.data.recording import Recording

if TYPE_CHECKING:
    import pandas as pd

UNKNOWN = "unknown"


def verdicts(
    probabilities: np.ndarray, classes: Sequence[str], threshold: float = 0.0
) -> np.ndarray:
    """The likeliest class, or "unknown" where its probability is below `threshold`."""
    likeliest = np.array(classes)[probabilities.argmax(-1)]
    return np.where(probabilities.max(-1) >= threshold, likeliest, UNKNOWN)


@dataclass(frozen=True, repr=False)
class Prediction:
    recording: Recording
    classes: Sequence[str]
    starts: np.ndarray
    window_probabilities: np.ndarray  # [windows, classes]
    threshold: float = 0.0

    @property
    def probabilities(self) -> dict[str, float]:
        """The mean over the windows."""
        return dict(zip(self.classes, self.window_probabilities.mean(0).tolist(), strict=True))

    @property
    def label(self) -> str:
        return str(verdicts(self.window_probabilities.mean(0), self.classes, self.threshold))

    @property
    def confidence(self) -> float:
        return max(self.probabilities.values())

    @property
    def windows(self) -> "pd.DataFrame":
        return window_table([self])

    def __repr__(self) -> str:
        return (
            f"Prediction({self.recording.name!r}: {self.label}, p={self.confidence:.3f}, "
            f"{len(self.starts)} windows)"
        )


def window_table(predictions: Sequence[Prediction]) -> "pd.DataFrame":
    """A row for each window, as in predictions.csv."""
    import pandas as pd

    def repeated(values: list[str | None]) -> np.ndarray:
        return np.repeat(np.array(values, object), [len(item.starts) for item in predictions])

    classes, threshold = predictions[0].classes, predictions[0].threshold
    probabilities = np.concatenate([item.window_probabilities for item in predictions])
    columns = {
        "recording": repeated([item.recording.name for item in predictions]),
        "group": repeated([item.recording.capture for item in predictions]),
        "start": np.concatenate([item.starts for item in predictions]),
        "label": repeated([item.recording.label for item in predictions]),
        "predicted": verdicts(probabilities, classes, threshold),
    }
    return pd.DataFrame(
        columns | {f"p_{name}": probabilities[:, i] for i, name in enumerate(classes)}
    )


def verdict_table(predictions: Sequence[Prediction]) -> "pd.DataFrame":
    """A row for each recording."""
    import pandas as pd

    return pd.DataFrame(
        {"recording": item.recording.name, "windows": len(item.starts), "predicted": item.label}
        | {f"p_{name}": value for name, value in item.probabilities.items()}
        for item in predictions
    )
