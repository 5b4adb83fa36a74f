"""The unit of work that a worker gets: one training, and the evaluations that share it."""

import inspect
import logging
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch

from radarrec import __version__
from radarrec.config import flattened
from radarrec.data.dataset import Dataset
from radarrec.datasets.registry import DATASETS
from radarrec.errors import NotApplicable, RadarrecError, one_line
from radarrec.files import digest
from radarrec.inference.storage import model_file
from radarrec.models.registry import MODELS
from radarrec.registry import Registered
from radarrec.settings import NoiseSettings, RunSettings
from radarrec.studies.definition import Cell
from radarrec.training.evaluate import evaluate
from radarrec.training.plan import training_data
from radarrec.training.run import METRICS
from radarrec.training.train import train

_datasets: dict[str, Dataset] = {}  # the one that this worker read last


def data_key(settings: RunSettings) -> str:
    return digest([settings.data.name, settings.data.options, settings.init])


@dataclass(frozen=True)
class Problem:
    message: str
    skipped: bool = False  # the variant does not apply to this data, which is no failure


@dataclass
class Job:
    settings: RunSettings
    folder: Path
    data_fingerprint: str
    recordings: Dataset | None  # where the caller gave them, and the worker is not to read its own
    registered: tuple[dict[str, Registered], dict[str, Registered]]
    noisy: dict[Path, NoiseSettings] = field(default_factory=dict)

    @property
    def finished(self) -> bool:
        return all((folder / METRICS).exists() for folder in (self.folder, *self.noisy))

    def __call__(self, threads: int | None) -> Problem | None:
        """Runs in a worker. A mistake comes back as text, so that the other runs go on."""
        MODELS.registered.update(self.registered[0])
        DATASETS.registered.update(self.registered[1])
        if threads:
            torch.set_num_threads(threads)
        try:
            dataset = self.recordings or self._dataset()
            if not (self.folder / METRICS).exists():
                train(self.settings, dataset)
            for folder, noise in self.noisy.items():
                if not (folder / METRICS).exists():
                    shutil.rmtree(folder, ignore_errors=True)
                    options = {
                        "noise": noise.model_dump(),
                        "out": folder,
                        "report": "none",
                        "device": self.settings.device,
                    }
                    evaluate(self.folder, flattened(options), dataset)
        except RadarrecError as error:
            return Problem(one_line(error), isinstance(error, NotApplicable))
        except Exception as error:
            logging.getLogger(__name__).debug("A run failed", exc_info=True)
            return Problem(f"{type(error).__name__}: {one_line(error)}")
        return None

    def _dataset(self) -> Dataset:
        key = data_key(self.settings) + self.data_fingerprint
        if key not in _datasets:
            _datasets.clear()
            _datasets[key] = training_data(self.settings)
        if _datasets[key].fingerprint != self.data_fingerprint:
            raise RadarrecError(
                "A worker read other data than the study began with. Repeat the command."
            )
        return _datasets[key]


def plan_jobs(
    cells: list[Cell], datasets: dict[str, Dataset], recordings: Dataset | None, out: Path
) -> tuple[list[Job], list[tuple[Job, Path]]]:
    """The distinct jobs, and for each cell its job and the folder of its result.

    A run's folder is named by its settings, data and code, so a finished one is found again.
    """
    jobs: dict[str, Job] = {}
    places = []
    fingerprint = lru_cache(lambda key: datasets[key].fingerprint)
    for cell in cells:
        settings, noise = cell.settings, cell.settings.noise
        if noise.snr_db is None or not noise.train:
            settings = settings.model_copy(
                update={"noise": NoiseSettings(snr_db=None, kind="receiver", train=True, seed=0)}
            )
        data = data_key(settings)
        weights = settings.init and model_file(settings.init).stat().st_mtime_ns
        key = digest(
            [
                settings.recipe(),
                fingerprint(data),
                __version__,
                _user_code(settings.model.name),
                weights,
            ]
        )
        folder = out / "runs" / key
        quiet = settings.model_copy(
            update={"out": folder, "resume": True, "report": "none", "progress": False}
        )
        registered = (MODELS.registered, DATASETS.registered)
        job = jobs.setdefault(key, Job(quiet, folder, fingerprint(data), recordings, registered))
        if settings.noise != noise and noise.snr_db is not None:
            folder = folder / f"noise-{digest(noise.model_dump())}"
            job.noisy[folder] = noise
        places.append((job, folder))
    return list(jobs.values()), places


def _user_code(model: str) -> list[str]:
    """The source of a user's model, so that editing it redoes its runs."""
    if model not in MODELS.registered:
        return []
    target: Callable[..., Any] = MODELS.registered[model].target
    sources = []
    for function in filter(
        inspect.isfunction, vars(target).values() if inspect.isclass(target) else [target]
    ):
        with suppress(OSError):  # typed at a prompt
            sources.append("".join(inspect.findsource(function)[0]))
    return sources
