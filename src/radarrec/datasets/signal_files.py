"""Samples and their rate, from WAV, SigMF, MAT, NPY, NPZ and CSV files."""

import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from radarrec.data.signal import Signal
from radarrec.datasets.array_files import ARRAY_SUFFIXES, Variables
from radarrec.datasets.limits import check_file, check_values
from radarrec.datasets.text_tables import TEXT_SUFFIXES, read_table
from radarrec.errors import RadarrecError, reading

SIGNAL_SUFFIXES = (".wav", ".sigmf-meta", ".sigmf", *ARRAY_SUFFIXES, *TEXT_SUFFIXES)
SOUND_CARD_RATES_HZ = (22_050, 32_000, 44_100, 48_000, 88_200, 96_000, 192_000)
RATE_NAMES = ("sample_rate_hz", "sample_rate", "sampling_rate", "samplerate", "fs")
_TIME = re.compile(r"(?:t|time|time.?stamps?|seconds)(?:[\s_(\[]+(\w+)[)\]]?)?", re.IGNORECASE)
_SECONDS = {"": 1.0, "s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3, "us": 1e-6, "µs": 1e-6}
_IN_PHASE, _QUADRATURE = ("i", "re", "real"), ("q", "im", "imag")


def read_signal(
    path: Path, sample_rate_hz: float | None = None, variable: str | None = None
) -> Signal:
    """`sample_rate_hz` serves where the file states none. `variable` names an array or column."""
    suffix, simulated = path.suffix.lower(), False
    with reading(path):
        if suffix in TEXT_SUFFIXES:
            values, rate = _from_columns(path, *read_table(path), variable)
        elif suffix in ARRAY_SUFFIXES:
            variables = Variables(path)
            values, rate = _from_variables(variables, variable)
            simulated = bool(variables.find("simulated"))
        else:
            values, rate = _from_wav(path) if suffix == ".wav" else _from_sigmf(path)
        rate = sample_rate_hz if rate is None else float(np.squeeze(rate))
        samples = _as_samples(path, np.squeeze(values))
    if rate is None:
        raise RadarrecError(f"{path} does not state its sample rate. Give data.sample_rate_hz=...")
    if not 0 < rate < np.inf:
        raise RadarrecError(f"{path} states a sample rate of {rate:g} Hz. Correct it.")
    return Signal(samples, rate, suffix == ".wav" and rate in SOUND_CARD_RATES_HZ, simulated)


def _as_samples(path: Path, values: np.ndarray) -> np.ndarray:
    if values.ndim == 2 and 2 in values.shape and values.dtype.kind in "iuf":
        first, second = values.T if values.shape[1] == 2 else values
        is_mono = np.array_equal(first, second) or np.ptp(second) == 0
        values = first if is_mono else second if np.ptp(first) == 0 else first + 1j * second
    if values.ndim != 1 or values.dtype.kind not in "iufc":
        raise RadarrecError(
            f"{path} holds {values.dtype} of shape {list(values.shape)}. "
            "Give one column of samples, "
            "or two for I and Q; data.variable picks one by name."
        )
    if not np.isfinite(values).all():
        first_bad = int(np.argmin(np.isfinite(values))) + 1
        raise RadarrecError(f"{path} has NaN or infinity at sample {first_bad}. Mend or remove it.")
    return values.astype(np.complex64 if values.dtype.kind == "c" else np.float32)


def _from_wav(path: Path) -> tuple[np.ndarray, float]:
    from scipy.io import wavfile

    check_file(path)
    with warnings.catch_warnings(action="ignore"):  # about chunks of metadata
        warnings.filterwarnings("error", "Reached EOF")
        rate, values = wavfile.read(path)
    check_values(path, values.size)
    return values, rate


def _from_sigmf(path: Path) -> tuple[np.ndarray, float | None]:
    from sigmf import sigmffile

    check_file(path)
    recording = sigmffile.fromfile(str(path), skip_checksum=True)
    check_values(path, recording.sample_count)
    return recording.read_samples(), recording.get_global_field("core:sample_rate")


def _from_variables(variables: Variables, variable: str | None) -> tuple[np.ndarray, Any]:
    arrays = {
        name.rpartition(".")[2]: value
        for name, value in variables.items()
        if isinstance(value, np.ndarray) and value.dtype.kind in "iufc" and value.size > 16
    }
    rate = variables.find(*RATE_NAMES)
    for name in [name for name in arrays if _TIME.fullmatch(name)]:
        times = arrays.pop(name).ravel()
        rate = _rate_of(variables.path, name, times) if rate is None else rate
    if variable is not None:
        return variables.require(variable, "Correct data.variable."), rate
    pair = _iq_pair(list(arrays))
    if pair:
        return np.stack([arrays[name].ravel() for name in pair], 1), rate
    if len(arrays) != 1:
        raise RadarrecError(
            f"{variables.path} has {variables}. Name the samples with data.variable=NAME."
        )
    return arrays.popitem()[1], rate


def _from_columns(
    path: Path, names: list[str], table: np.ndarray, variable: str | None
) -> tuple[np.ndarray, float | None]:
    names = names or [""] * table.shape[1]
    rate, kept = None, []
    for index, name in enumerate(names):
        if _TIME.fullmatch(name):
            rate = _rate_of(path, name, table[:, index])
        elif not (len(table) > 16 and (np.diff(table[:, index]) > 0).all()):  # a row counter
            kept.append(index)
    lower = [name.lower() for name in names]
    if variable is not None and variable.lower() not in lower:
        raise RadarrecError(
            f"{path} has no column '{variable}', only {names}. Correct data.variable."
        )
    chosen = [variable] if variable else _iq_pair(names)
    return table[:, [lower.index(name.lower()) for name in chosen] or kept], rate


def _iq_pair(names: list[str]) -> list[str]:
    pair = [name for side in (_IN_PHASE, _QUADRATURE) for name in names if name.lower() in side]
    return pair if len(pair) == 2 else []


def _rate_of(path: Path, name: str, times: np.ndarray) -> float | None:
    """The rate that time stamps show, or None if their unit is in doubt."""
    if len(times) < 2:
        return None
    unit = (_TIME.fullmatch(name) or ["", ""])[1] or ""
    steps = np.diff(times.astype(float))
    step = steps.mean()
    # Stamps rounded to a few digits make uneven steps, but never one far above the others.
    if not (step > 0 and steps.min() >= 0 and steps.max() <= 2.5 * np.median(steps[steps > 0])):
        raise RadarrecError(
            f"{path} has a gap or a step back in '{name}'. Cut the file in two there."
        )
    if unit.lower() not in _SECONDS or (not unit and step > 0.02):
        return None
    return float(f"{1 / (step * _SECONDS[unit.lower()]):.5g}")
