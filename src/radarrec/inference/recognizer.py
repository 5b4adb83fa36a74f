"""A trained model with everything around it. All scoring and prediction goes through here."""

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import nn

from radarrec.data.batches import chunk_size
from radarrec.data.dataset import same_axes
from radarrec.data.recording import Recording, as_magnitudes, as_numbers, unnamed_columns
from radarrec.data.signal import Signal
from radarrec.data.windows import window_starts
from radarrec.dsp.arrays import as_float_tensor
from radarrec.errors import RadarrecError
from radarrec.files import PathLike, absolute
from radarrec.inference.export import export_onnx
from radarrec.inference.gathering import merged, recording_batches
from radarrec.inference.member import Description, Ensemble, Member
from radarrec.inference.prediction import Prediction
from radarrec.inference.runtime import Session, traced_session
from radarrec.settings import NoiseSettings
from radarrec.threads import brief_map, thread_count

if TYPE_CHECKING:
    from radarrec.inference.stream import Stream

CALLS_BEFORE_TRACING = 3  # one-off calls should not wait for it
MOST_TRACED_PARAMETERS = 4_000_000
THREAD_WINDOWS = 4, 16  # the fewest that repay a thread, and the most that stay in its cache


class Recognizer:
    """Signal settings, scaling, a model for each fold, class and column names, and windowing."""

    def __init__(
        self, description: Description, members: list[Member], device: torch.device
    ) -> None:
        self.description, self.members, self.device = description, members, device
        self.classes = list(description.classes)
        self.network = Ensemble(members).to(device).eval()
        self._input_shape, self._chunk = (
            description.input_shape,
            chunk_size(description.input_shape),
        )
        self._calls = 0
        self._session: Session | None = None

    def __getstate__(self) -> dict[str, Any]:
        """A copy traces its own session."""
        return {**vars(self), "_calls": 0, "_session": None}

    @property
    def runtime(self) -> str:
        """What `predict_proba` now runs on."""
        return "ONNX Runtime" if self._session else "native"

    @property
    def _suits_runtime(self) -> bool:
        """Small networks on a CPU spend their time between operations, which ONNX Runtime saves."""
        size = sum(weights.numel() for weights in self.members[0].parameters())
        return self.device.type == "cpu" and 0 < size < MOST_TRACED_PARAMETERS

    @property
    def model(self) -> nn.Module:
        """The first fold's network. It takes what `members[0].scaled(...)` gives."""
        self._calls, self._session = 0, None  # the caller may change its weights
        return self.members[0].model

    def predict_proba(self, doppler: Any, kinematics: Any = None) -> np.ndarray:
        """Raw windows [B, T, (cells,) F] and [B, T, Z] -> calibrated probabilities [B, C]."""
        return self.probabilities_of(*self.checked(doppler, kinematics, self.description.window))

    def predict(
        self, recording: Recording, stride: int | None = None, threshold: float = 0.0
    ) -> Prediction:
        """Probabilities for each window, and a verdict: "unknown" if below `threshold`."""
        return self.predict_many([recording], stride, threshold)[0]

    def predict_many(
        self, recordings: Iterable[Recording], stride: int | None = None, threshold: float = 0.0
    ) -> list[Prediction]:
        """`predict` of each recording, and much faster where they are short."""
        window, stride = self.description.window, stride or self.description.stride
        wanted = [(item, window_starts(item, window, stride)) for item in recordings]
        for item, starts in wanted:
            if not len(starts):
                raise RadarrecError(
                    f"{item.name} has no {window} unbroken frames, which the model needs. "
                    "Record for longer."
                )
        return [
            Prediction(item, self.classes, starts, probabilities, threshold)
            for (item, starts), probabilities in zip(
                wanted, self.score_windows(wanted), strict=True
            )
        ]

    def from_samples(self, samples: Any, sample_rate_hz: float, name: str = "signal") -> Recording:
        """Real or I/Q samples as a recording for `predict`, resampled as at training."""
        if self.description.signal is None:
            raise RadarrecError("This model was trained on spectra, and cannot take raw samples.")
        if np.ndim(samples) != 1:
            raise RadarrecError(
                f"The samples have shape {list(np.shape(samples))}. Give one row, as I + 1j * Q."
            )
        return Recording.from_signal(
            Signal(np.asarray(samples), sample_rate_hz), self.description.signal, name=name
        )

    def stream(self, max_tracks: int = 1000) -> "Stream":
        from radarrec.inference.stream import Stream

        return Stream(self, max_tracks)

    def export(self, path: PathLike) -> Path:
        """Write one ONNX file, after checking it against PyTorch."""
        return export_onnx(self.network, self.description, absolute(path))

    def save(self, path: PathLike) -> None:
        from radarrec.inference.storage import save

        save(self, absolute(path))

    def checked(self, doppler: Any, kinematics: Any, *frames: int) -> tuple[np.ndarray, np.ndarray]:
        """A batch of windows, or without `frames` of single frames, as the network takes it."""
        doppler, columns = as_magnitudes(doppler, "doppler"), self.description.columns
        shape = (*frames, *self._input_shape[1:])
        if len(self._input_shape) == 2 and doppler.ndim == len(shape) + 2:
            doppler = np.ascontiguousarray(doppler[..., doppler.shape[-2] // 2, :])
        if doppler.shape[1:] != shape:
            raise RadarrecError(
                f"doppler has shape {list(doppler.shape)}. The model takes {['B', *shape]}."
            )
        wanted = (len(doppler), *frames, len(columns))
        kinematics = np.zeros((*wanted[:-1], 0)) if kinematics is None else kinematics
        if np.shape(kinematics) != wanted:
            raise RadarrecError(
                f"kinematics has shape {list(np.shape(kinematics))}. "
                f"The model takes {list(wanted)}, "
                f"with the columns {list(columns)}."
            )
        return doppler, as_numbers(kinematics, "kinematics")

    def probabilities_of(self, doppler: np.ndarray, kinematics: np.ndarray) -> np.ndarray:
        """`predict_proba` of windows that have been checked."""
        self._calls += 1
        if self._calls == CALLS_BEFORE_TRACING and self._suits_runtime:
            self._session = traced_session(self.network, self.description)
        run, size = self._session or self._forward, self._chunk
        if self._session:
            fewest, most = THREAD_WINDOWS
            size = min(max(-(-len(doppler) // thread_count()), fewest), most)
        if 0 < len(doppler) <= size:
            return run(doppler, kinematics)
        parts = [slice(first, first + size) for first in range(0, len(doppler), size)]
        each = brief_map if self._session else map
        chunks = list(each(lambda part: run(doppler[part], kinematics[part]), parts))
        return np.concatenate(chunks) if chunks else np.zeros((0, len(self.classes)), np.float32)

    @torch.inference_mode()
    def score_windows(
        self,
        wanted: Sequence[tuple[Recording, np.ndarray]],
        members: Sequence[Member] | None = None,
        noise: NoiseSettings | None = None,
    ) -> list[np.ndarray]:
        """For each recording, the probabilities of the windows at its starts, by some folds."""
        network = self.network if members is None else Ensemble(list(members))
        batches = chain.from_iterable(
            recording_batches(
                item, self.kinematics_of(item), starts, self.description, noise, self.device
            )
            for item, starts in wanted
        )
        edges = np.cumsum([0, *(len(starts) for _, starts in wanted)])
        probabilities, done = torch.empty(edges[-1], len(self.classes), device=self.device), 0
        for batch in merged(batches, self._chunk):
            probabilities[done : done + len(batch.doppler)] = network(*batch)
            done += len(batch.doppler)
        return np.split(probabilities.cpu().numpy(), edges[1:])[:-1]

    @torch.inference_mode()
    def _forward(self, *inputs: np.ndarray) -> np.ndarray:
        tensors = (as_float_tensor(values).to(self.device) for values in inputs)
        return self.network(*tensors).cpu().numpy()

    def kinematics_of(self, recording: Recording) -> np.ndarray:
        """The recording's kinematics in the model's order, provided that the recording fits."""
        known, name = self.description, recording.name
        shape = recording.doppler.shape[-(len(self._input_shape) - 1) :]
        if shape != self._input_shape[1:]:
            raise RadarrecError(
                f"{name} has frames of shape {list(shape)}, and the model takes "
                f"{list(self._input_shape[1:])}. Give data from the radar that it was trained on."
            )
        other_stft = known.signal and recording.signal and known.signal != recording.signal
        if other_stft or not same_axes(recording, known.doppler_hz, known.frame_period_s):
            raise RadarrecError(
                f"{name} has another Doppler axis or frame rate than the model's. "
                "Make signals into "
                "spectra with recognizer.from_samples, predict or eval."
            )
        if set(known.columns) <= set(recording.columns):
            return recording.kinematics[
                :, [recording.columns.index(column) for column in known.columns]
            ]
        unnamed = unnamed_columns(len(known.columns))
        if unnamed in (recording.columns, known.columns) and len(recording.columns) == len(unnamed):
            return recording.kinematics
        raise RadarrecError(
            f"{name} has the kinematic columns {list(recording.columns)}, and the model needs "
            f"{list(known.columns)}. Add them, or train without."
        )

    def __repr__(self) -> str:
        known = self.description
        return (
            f"Recognizer({known.model.name}, {len(self.members)} fold(s), classes {self.classes}, "
            "windows "
            f"{list(self._input_shape)}{', trained on simulated data' * known.simulated})"
        )
