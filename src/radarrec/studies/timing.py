"""A recognizer's speed, from raw windows on the host to probabilities on the host."""

import statistics
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from radarrec.data.dataset import Dataset
from radarrec.data.windows import gather
from radarrec.inference.recognizer import Recognizer
from radarrec.inference.storage import load

BUDGET_S, MOST_REPEATS = 1.0, 100


def median_s(work: Callable[[], object]) -> float:
    work()
    times: list[float] = []
    while len(times) < 3 or (sum(times) < BUDGET_S and len(times) < MOST_REPEATS):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def measure_speed(run: Path, dataset: Dataset, device: str) -> dict[str, float | str]:
    """Of one fold's model, with preprocessing."""
    whole = load(run, device)
    recognizer = Recognizer(whole.description, whole.members[:1], whole.device)
    recording, window = max(dataset, key=lambda item: item.frames), whole.description.window
    starts = np.arange(32) % (recording.frames - window + 1)
    doppler, kinematics = (
        gather(recording.doppler, starts, window),
        gather(recording.kinematics, starts, window),
    )
    return {
        "latency_ms": 1e3 * median_s(lambda: recognizer.predict_proba(doppler[:1], kinematics[:1])),
        "windows_per_s": 32 / median_s(lambda: recognizer.predict_proba(doppler, kinematics)),
        "runtime": recognizer.runtime,
    }
