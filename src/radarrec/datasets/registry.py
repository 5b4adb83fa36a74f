"""Datasets by name."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from radarrec.data.dataset import Dataset
from radarrec.data.recording import Recording
from radarrec.data.signal import SignalSettings
from radarrec.files import digest
from radarrec.registry import Registry

DATASETS = Registry("data", "dataset", supplied=frozenset({"known"}))


@dataclass(frozen=True)
class Known:
    """What a trained model has settled, for a reader that takes a `known` parameter."""

    signal: SignalSettings | None = None
    classes: tuple[str, ...] = ()


NOTHING_KNOWN = Known()


def register_dataset(
    name: str, read: Callable[..., Iterable[Recording]], settings: Mapping[str, Any] | None = None
) -> None:
    """Make `data=NAME` call `read`. Its parameters become `data.*` settings.

    `settings` are defaults that come with it, such as `{"data.window": 10}`.
    """
    DATASETS.register(name, read, settings or {})


def load_dataset(name: str, *, known: Known = NOTHING_KNOWN, **options: Any) -> Dataset:
    """Read or simulate a dataset: `load_dataset("lss_daur", root="LSS-DAUR-1.0")`."""
    dataset = Dataset.of(DATASETS.build(name, options, known=known))
    for recording in dataset:
        recording.source = name
    return replace(
        dataset, options=DATASETS.options(name, options), outline_as_read=digest(dataset.outline)
    )
