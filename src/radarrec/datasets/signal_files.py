"""Samples and their rate, from WAV, SigMF, MAT, NPY, NPZ and CSV files."""

import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from radarrec.data.signal import Signal
from radarrec.datasets.array_files import ARRAY_SUFFIXES, Variables
from radarrec.datasets.limits import check_file, check_values
from radarrec.datasets.text_tables import SECONDS, TEXT_SUFFIXES, read_table
from radarrec.errors import RadarrecError, reading, some

SIGNAL_SUFFIXES = (".wav", ".sigmf-meta", ".sigmf", *ARRAY_SUFFIXES, *TEXT_SUFFIXES)
SOUND_CARD_RATES_HZ = (22_050, 32_000, 44_100, 48_000, 88_200, 96_000, 192_000)
RATE_NAMES = ("sample_rate_hz", "sample_rate", "sampling_rate", "samplerate", "fs")
_TIME = re.compile(r"(?:t|time|time.?stamps?|seconds)(?:[\s_(\[]+(\w+)[)\]]?)?", re.IGNORECASE)
_IN_PHASE, _QUADRATURE = (
    {"i", "re", "real", "inphase"},
    {"q", "im", "imag", "imaginary", "quadrature"},
)
SHORT = 16  # values; an array no longer than this is no signal

Variable = str | tuple[str, str] | None


def read_signal(
    path: Path, sample_rate_hz: float | None = None, variable: Variable = None
) -> Signal:
    """`sample_rate_hz` serves where the file states none. `variable` names an array or column."""
    suffix, simulated = path.suffix.lower(), False
    with reading(path):
        if suffix in TEXT_SUFFIXES:
            values, rate = _from_columns(path, *read_table(path), variable, sample_rate_hz)
        elif suffix in ARRAY_SUFFIXES:
            variables = Variables(path)
            values, rate = _from_variables(variables, variable, sample_rate_hz)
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


def _from_variables(
    variables: Variables, variable: Variable, given_hz: float | None
) -> tuple[np.ndarray, Any]:
    arrays = {
        name: value
        for name, value in variables.items()
        if isinstance(value, np.ndarray) and value.dtype.kind in "iufc" and value.size > SHORT
    }
    rate = variables.find(*RATE_NAMES)
    for name in list(arrays):
        if _TIME.fullmatch(field := name.rpartition(".")[2]):
            times = arrays.pop(name).ravel()
            rate = _rate_of(variables.path, field, times, given_hz) if rate is None else rate
    chosen = _chosen(variables.path, list(arrays), variable)
    values = [variables.require(name, "Correct data.variable.") for name in chosen]
    return values[0] if len(values) == 1 else np.stack([np.ravel(v) for v in values], 1), rate


def _from_columns(
    path: Path, names: list[str], table: np.ndarray, variable: Variable, given_hz: float | None
) -> tuple[np.ndarray, float | None]:
    rate, kept = None, []
    for index, column in enumerate(table.T):
        is_counter = len(column) > SHORT and column[-1] > column[0] and np.diff(column).min() >= 0
        if names and _TIME.fullmatch(names[index]):
            rate = _rate_of(path, names[index], column, given_hz)
        elif not is_counter:
            kept.append(index)
    if not names and variable is None:
        return table[:, kept], rate
    places = {name.lower(): index for index, name in enumerate(names)}
    chosen = _chosen(path, [names[index] for index in kept] if names else [], variable)
    if not {name.lower() for name in chosen} <= places.keys():
        raise RadarrecError(f"{path} has the columns {names}, not {chosen}. Correct data.variable.")
    return table[:, [places[name.lower()] for name in chosen]], rate


def _chosen(path: Path, names: list[str], variable: Variable) -> list[str]:
    """The name of the samples, or those of I and Q."""
    if variable is not None:
        return [variable] if isinstance(variable, str) else list(variable)
    words = {name: set(re.split(r"[\W_]+", name.lower())) for name in names}
    pair = [name for side in (_IN_PHASE, _QUADRATURE) for name in names if words[name] & side]
    if len(set(pair)) == len(pair) == 2:
        return pair
    if len(names) != 1:
        raise RadarrecError(
            f"{path} has {some(names, 8) or 'no samples'}. "
            "Name the samples with data.variable=NAME, or data.variable=[I,Q]."
        )
    return names


def _rate_of(path: Path, name: str, times: np.ndarray, given_hz: float | None) -> float | None:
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
    if unit.lower() not in SECONDS and (unit or given_hz or step > 0.02):
        return None
    return float(f"{1 / (step * SECONDS.get(unit.lower(), 1)):.5g}")
