"""What a run will do, settled and checked before anything is trained or written."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import torch

from radarrec.data.augment import Augmenter
from radarrec.data.batches import Batches
from radarrec.data.dataset import Dataset, check_labelled, check_uniform, without_duplicates
from radarrec.data.preprocessing import Preprocessor
from radarrec.data.source import WindowSource, hold_if_room
from radarrec.data.splits import Fold, Split, split_dataset
from radarrec.datasets.registry import DATASETS, ReadingRules, load_dataset
from radarrec.errors import NotApplicable, RadarrecError, unknown
from radarrec.files import digest
from radarrec.inference.recognizer import load
from radarrec.inference.rejection import DEFAULT_SHARE, RejectionRule, reference_windows
from radarrec.inference.spec import RecognizerSpec
from radarrec.settings import DataSettings, NamedSection, NoiseSettings, RunSettings, SplitSettings
from radarrec.training.transfer import Transfer

Splitter = Callable[[Dataset, DataSettings, SplitSettings], Split]


def read_data(data: DataSettings, rules: ReadingRules) -> Dataset:
    if data.in_memory:
        raise RadarrecError(
            "This run's recordings were given in Python. "
            "Give them again, or data=NAME data.root=PATH."
        )
    return load_dataset(data.name, rules=rules, **data.options)


def training_data(settings: RunSettings) -> Dataset:
    """The data, with signals read as the run in `init`, if any, read its own."""
    signal = load(settings.init, "cpu").spec.signal if settings.init else None
    if signal and "band_hz" in settings.data.options:
        defaults = DATASETS.parameters("signals")
        if any(
            settings.data.options[key] != defaults[key].default
            for key in ("band_hz", "frame_s", "overlap")
        ):
            raise RadarrecError(
                f"init reads {signal}. Drop data.band_hz, data.frame_s and data.overlap."
            )
    return read_data(settings.data, ReadingRules(signal, format_version=settings.format_version))


def cleaned(dataset: Dataset, data: DataSettings) -> Dataset:
    check_labelled(dataset)
    return dataset if data.keep_duplicates else without_duplicates(dataset)


def check_noise(noise: NoiseSettings, spec: RecognizerSpec) -> None:
    if noise.snr_db is not None and noise.kind == "scaled" and spec.scaling.doppler != "minmax":
        raise RadarrecError(
            "noise.kind=scaled goes negative, "
            "so it needs a model trained with scaling.doppler=minmax."
        )


@dataclass(frozen=True)
class Plan:
    settings: RunSettings
    dataset: Dataset
    split: Split
    spec: RecognizerSpec
    transfer: Transfer | None
    whole: Dataset  # with any class that `split.unknown` keeps from the model
    threads: int  # of each fold, however many are trained at once

    @classmethod
    def make(
        cls,
        settings: RunSettings,
        dataset: Dataset | None = None,
        splitter: Splitter = split_dataset,
    ) -> "Plan":
        dataset = dataset.in_format(settings.format_version) if dataset else training_data(settings)
        whole = cleaned(dataset, settings.data)
        check_uniform(whole)
        dataset = _without_class(whole, settings.split.unknown)
        split = splitter(dataset, settings.data, settings.split)
        spec = _spec(settings, dataset, split.protocol)
        check_noise(settings.noise, spec)
        transfer = None
        if settings.init:
            transfer = Transfer(load(settings.init, "cpu"), spec, dataset, split.folds)
            folds = transfer.folds if settings.format_version > 1 else split.folds
            split = replace(split, folds=folds, notes=[*split.notes, *transfer.notes])
        # Format 1 trained its folds in turn, and must resume with the same arithmetic.
        sharing = len(split.folds) if settings.format_version > 1 else 1
        threads = settings.threads or max(1, torch.get_num_threads() // sharing)
        return cls(settings, dataset, split, spec, transfer, whole, threads)

    @cached_property
    def data_fingerprint(self) -> str:
        return self.whole.fingerprint

    @property
    def windows_key(self) -> str:
        """The same for plans whose folds receive the same windows, whatever learns from them."""
        deciding = {"data", "split", "noise", "init", "format_version"}
        settings = self.settings.model_dump(mode="json", include=deciding)
        centring = self.settings.scaling.bin_mps
        return digest([self.data_fingerprint, settings, centring, self.spec.all_cells])

    @cached_property
    def content_keys(self) -> list[str]:
        return self.dataset.content_keys

    @property
    def notes(self) -> list[str]:
        return [*self.dataset.notes, *self.split.notes]

    def batches(
        self, fold: Fold, preprocessor: Preprocessor, device: torch.device, with_test: bool
    ) -> dict[str, Batches]:
        """The fold's parts that have windows. Their preprocessor is still to be fitted."""
        settings, spec = self.settings, self.spec
        augmenter = Augmenter(settings.augment, spec.columns, spec.zero_bin, spec.format_version)
        parts = {}
        for part, windows in fold.parts().items():
            if len(windows) and (with_test or part != "test"):
                noisy = settings.noise.snr_db is not None and (
                    settings.noise.train or part == "test"
                )
                parts[part] = Batches(
                    WindowSource(windows, device, preprocessor.needs_all_cells(noisy)),
                    spec.classes,
                    preprocessor,
                    settings.noise if settings.noise.train or part == "test" else None,
                    augmenter if part == "train" else None,
                    is_test=part == "test",
                )
        hold_if_room([batches.source for batches in parts.values()])
        return parts


def fit_preprocessing(parts: dict[str, Batches], rule: RejectionRule | None = None) -> None:
    """Fit the parts' preprocessor, and any rejection rule, on the training part alone."""
    train = parts["train"]
    train.fit_preprocessor()
    if rule is not None:
        labels = train.labels.cpu().numpy()
        chosen = reference_windows(labels)
        groups = train.source.windows.groups[chosen]
        rule.fit(train.magnitudes(chosen), labels[chosen], groups, train.noisy)
    for batches in parts.values():
        batches.prepare()


def _without_class(dataset: Dataset, name: str | None) -> Dataset:
    if name is None:
        return dataset
    if name not in dataset.classes:
        raise unknown("class in split.unknown", name, dataset.classes)
    if len(dataset.classes) < 3:
        raise NotApplicable("split.unknown needs three classes, so that two are left to learn.")
    return replace(
        dataset, recordings=[item for item in dataset if item.label != name], origin=None
    )


def _spec(settings: RunSettings, dataset: Dataset, protocol: str) -> RecognizerSpec:
    first, data, noise = dataset[0], settings.data, settings.noise
    if settings.split.unknown:
        protocol += f"; trained without {settings.split.unknown}"
    if settings.init:
        protocol += "; started from another run"
    if noise.train and noise.snr_db is not None:
        protocol += f"; trained with {noise.kind} noise at {noise.snr_db:g} dB"
    return RecognizerSpec(
        format_version=settings.format_version,
        model=settings.model,
        data=NamedSection(name=data.name, **data.options),
        classes=tuple(dataset.classes),
        columns=first.columns,
        frame_shape=first.doppler.shape[1:],
        doppler_hz=None if first.doppler_hz is None else tuple(first.doppler_hz),
        frame_period_s=first.frame_period_s,
        window=data.window,
        stride=data.stride,
        scaling=settings.scaling,
        signal=first.signal,
        simulated=dataset.simulated,
        protocol=protocol,
        reject=DEFAULT_SHARE if settings.reject is True else settings.reject or None,
    )
