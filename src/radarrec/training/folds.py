"""Training each fold of a plan, with checkpoints from which a broken run goes on."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn import functional
from tqdm.auto import tqdm

from radarrec.data.batches import Batches
from radarrec.data.recording import Recording
from radarrec.data.windows import Windows
from radarrec.errors import RadarrecError
from radarrec.files import digest
from radarrec.inference.devices import repeatable
from radarrec.inference.fold_model import FoldModel, FoldRecord
from radarrec.inference.rejection import RejectionRule
from radarrec.inference.storage import fold_state, restore_fold
from radarrec.threads import limited_threads
from radarrec.training.calibration import fit_temperature
from radarrec.training.checkpoints import Checkpoints
from radarrec.training.plan import Plan, fit_preprocessing
from radarrec.training.seeds import derived_seed, own_generators, seed_generators
from radarrec.training.trainer import Trainer, class_weights, logits_of

OUTCOME = ("history", "validation_confusion", "validation_loss", "processor_s")
MOST_KEPT_RULES = 20  # of a few megabytes each


@dataclass
class TrainedFold:
    model: FoldModel
    record: FoldRecord
    history: list[dict[str, float]] = field(default_factory=list)
    validation_confusion: list[list[int]] | None = None
    validation_loss: float | None = None
    processor_s: float = 0.0


def tested_as(recording: Recording) -> str:
    """All that decides how a test recording is scored."""
    return digest([recording.label, recording.fingerprint])


def new_fold(plan: Plan, index: int) -> TrainedFold:
    """Fold `index` before its training."""
    fold, dataset, keys = plan.split.folds[index], plan.dataset, plan.content_keys

    def recordings(windows: Windows) -> list[str]:
        return sorted(keys[owner] for owner, _ in windows.by_recording())

    def groups(windows: Windows) -> list[str]:
        used = (dataset[owner] for owner, _ in windows.by_recording())
        return sorted({item.group for item in used if item.group and not item.group_inferred})

    tested = dict(fold.test.by_recording())
    record = FoldRecord(
        trained=recordings(fold.train),
        trained_groups=groups(fold.train),
        validated=recordings(fold.validation),
        validated_groups=groups(fold.validation),
        held_out={keys[owner]: starts.tolist() for owner, starts in tested.items()},
        tested_as={keys[owner]: tested_as(dataset[owner]) for owner in tested},
    )
    seed_generators(derived_seed(plan.settings.seed, index))
    model = FoldModel(plan.spec)
    if plan.transfer:
        plan.transfer.start(index, model, record, keys)
    return TrainedFold(model, record)


def progress_bar(total: int, unit: str, shown: bool) -> tqdm:
    hidden = None if shown else True  # None hides it from a log file
    return tqdm(total=total, unit=unit, smoothing=0, disable=hidden, leave=False)


def epoch_bar(plan: Plan, progress: bool) -> tqdm:
    epochs = len(plan.split.folds) * plan.settings.trainer.epochs
    return progress_bar(epochs, "epoch", progress)


class FoldTrainer:
    """Trains a plan's folds. Without a `folder`, nothing is written.

    `rules` keeps fitted rejection rules for other runs on the same windows, such as a study's.
    """

    def __init__(
        self,
        plan: Plan,
        device: torch.device,
        folder: Path | None,
        rules: dict[str, RejectionRule] | None = None,
    ) -> None:
        self.plan, self.settings, self.device, self.folder = plan, plan.settings, device, folder
        self.checkpoints = Checkpoints(folder, plan.data_fingerprint, plan.threads)
        self.rules = {} if rules is None else rules

    def all_folds(self, progress: bool = False) -> list[TrainedFold]:
        count = len(self.plan.split.folds)
        with epoch_bar(self.plan, progress) as bar:
            return [self.fold(index, bar, keep=index + 1 < count) for index in range(count)]

    def fold(self, index: int, bar: tqdm | None = None, keep: bool = True) -> TrainedFold:
        """Fold `index`, trained from where its checkpoint left it. `keep` stores it there."""
        bar = epoch_bar(self.plan, False) if bar is None else bar
        saved = self.checkpoints.read(index)
        if "fold" in saved:
            bar.update(self.settings.trainer.epochs)
            outcome = {key: saved[key] for key in OUTCOME if key in saved}
            return TrainedFold(*restore_fold(self.plan.spec, saved["fold"]), **outcome)
        with (
            own_generators(self.device),
            torch.enable_grad(),
            repeatable(self.device),
            limited_threads(self.plan.threads),
        ):
            fold = self._trained(index, saved, bar)
        bar.update(self.settings.trainer.epochs - len(fold.history))
        if keep:
            outcome = {key: getattr(fold, key) for key in OUTCOME}
            self.checkpoints.write(index, {"fold": fold_state(fold.model, fold.record), **outcome})
        return fold

    def _trained(self, index: int, saved: dict[str, Any], bar: tqdm) -> TrainedFold:
        began_s = time.process_time() - saved.get("processor_s", 0)
        fold, settings = new_fold(self.plan, index), self.settings
        model, preprocessor = fold.model.to(self.device).model, fold.model.preprocessor
        parts = self.plan.batches(
            self.plan.split.folds[index], preprocessor, self.device, settings.trainer.watch_test
        )
        self._fit_preprocessing(index, parts, fold.model.rule)
        train = parts.pop("train")
        if hasattr(model, "fit"):
            model.fit(train, class_weights(train, settings.trainer))
        else:
            seed = derived_seed(settings.seed, index)
            trainer = Trainer(model, train, parts, settings.trainer, seed, settings.format_version)
            if saved:
                trainer.load_state_dict(saved["trainer"])
            self._run(trainer, index, bar, began_s)
            fold.history = trainer.history
        if "validation" in parts:
            _calibrate(fold, parts["validation"])
        fold.processor_s = time.process_time() - began_s
        return fold

    def _fit_preprocessing(
        self, index: int, parts: dict[str, Batches], rule: RejectionRule | None
    ) -> None:
        key = digest([self.plan.windows_key, index, str(self.device), self.plan.threads])
        if rule is not None and key in self.rules:
            rule.load_state_dict(self.rules[key].state_dict())
            rule = None
        fit_preprocessing(parts, rule)
        if rule is not None and len(self.rules) < MOST_KEPT_RULES:
            self.rules[key] = rule

    def _run(self, trainer: Trainer, index: int, bar: tqdm, began_s: float) -> None:
        bar.update(len(trainer.history))
        saved_at = time.monotonic()
        with self._tensorboard(index) as board:
            for row in trainer.epochs():
                shown = [name for name in ("train_loss", "validation_accuracy") if name in row]
                bar.set_postfix({name: f"{row[name]:.3f}" for name in shown}, refresh=False)
                bar.update()
                if board:
                    for name in row.keys() - {"epoch"}:
                        board.add_scalar(name.replace("_", "/"), row[name], row["epoch"])
                if time.monotonic() - saved_at >= self.settings.checkpoint_s:
                    spent_s = time.process_time() - began_s
                    state = {"trainer": trainer.state_dict(), "processor_s": spent_s}
                    self.checkpoints.write(index, state)
                    saved_at = time.monotonic()

    @contextmanager
    def _tensorboard(self, index: int) -> Iterator[Any]:
        if not (self.settings.tensorboard and self.folder):
            yield None
            return
        try:
            from torch.utils.tensorboard import SummaryWriter
        except ImportError:
            raise RadarrecError(
                "tensorboard=true needs TensorBoard: pip install tensorboard"
            ) from None
        with SummaryWriter(str(self.folder / "tensorboard" / f"fold-{index}")) as board:
            yield board


def _calibrate(fold: TrainedFold, validation: Batches) -> None:
    logits, labels = logits_of(fold.model.model, validation).cpu(), validation.labels.cpu()
    temperature = fit_temperature(logits, labels)
    fold.model.temperature.copy_(temperature)
    fold.validation_loss = functional.cross_entropy(logits / temperature, labels).item()
    confusion = np.zeros((logits.shape[1],) * 2, int)
    np.add.at(confusion, (labels.numpy(), logits.argmax(1).numpy()), 1)
    fold.validation_confusion = confusion.tolist()
