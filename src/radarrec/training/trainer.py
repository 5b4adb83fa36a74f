"""The training loop that every network shares."""

import copy
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from radarrec.data.batches import Batches, batch_indices
from radarrec.errors import RadarrecError
from radarrec.settings import TrainerSettings
from radarrec.training.optimizer import AdamW

WARM_UP = 0.05  # share of the steps
CURVE_NORM_WINDOWS, FINAL_NORM_WINDOWS = 96, 2048  # that BatchNorm's statistics are measured on


def derived_seed(*keys: int) -> int:
    return int(np.random.SeedSequence(keys).generate_state(1)[0])


def uses_bfloat16(precision: str, device: torch.device) -> bool:
    if precision == "auto":
        return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return precision == "bfloat16"


def class_weights(batches: Batches, settings: TrainerSettings) -> Tensor | None:
    if not settings.class_weights:
        return None
    counts = batches.labels.bincount(minlength=batches.class_count)
    return counts.float().mean() / counts


@torch.no_grad()
def logits_of(model: nn.Module, batches: Batches) -> Tensor:
    model.eval()
    logits, done = torch.empty(len(batches), batches.class_count, device=batches.device), 0
    for doppler, kinematics, labels in batches:
        logits[done : done + len(labels)] = model(doppler, kinematics)
        done += len(labels)
    return logits


class Trainer:
    """Each epoch's randomness follows from its number, so a resumed run repeats an unbroken one.

    `watched` are scored after each epoch. Only "validation" among them can stop the training.
    """

    def __init__(
        self,
        model: nn.Module,
        train: Batches,
        watched: dict[str, Batches],
        settings: TrainerSettings,
        seed: int,
    ) -> None:
        self.model, self.train, self.watched = model, train, watched
        self.settings, self.seed = settings, seed
        self.optimizer = AdamW(model.parameters(), settings.weight_decay)
        self.class_weights = class_weights(train, settings)
        self.bfloat16 = uses_bfloat16(settings.precision, train.device)
        self.history: list[dict[str, float]] = []
        self.best_weights: dict[str, Tensor] | None = None

    def state_dict(self) -> dict[str, Any]:
        return {
            "model": self.model.state_dict(),
            "optimizer": self.optimizer.state_dict(),
            "history": self.history,
            "best_weights": self.best_weights,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.model.load_state_dict(state["model"])
        self.optimizer.load_state_dict(state["optimizer"])
        self.history, self.best_weights = state["history"], state["best_weights"]

    def epochs(self) -> Iterator[dict[str, float]]:
        """Train, giving each epoch's row of the history. At the end the model is ready to score."""
        while len(self.history) < self.settings.epochs and not self._out_of_patience():
            epoch = len(self.history) + 1
            self.history.append({"epoch": epoch, **self.train_epoch(epoch), **self._watch()})
            if self._stops_early and self._best_epoch() == epoch:
                self.best_weights = copy.deepcopy(self.model.state_dict())
            yield self.history[-1]
        if self.best_weights is not None:
            self.model.load_state_dict(self.best_weights)
        self._measure_batchnorm(FINAL_NORM_WINDOWS)
        self.model.eval()

    def train_epoch(self, epoch: int) -> dict[str, float]:
        seed = derived_seed(self.seed, epoch)
        torch.manual_seed(seed)
        rng = self.train.generator(seed)
        batches = self._shuffled(rng)
        self.model.train()
        totals = torch.zeros(2, device=self.train.device)
        for step, index in enumerate(batches, start=(epoch - 1) * len(batches)):
            loss, logits = self._backward(*self.train.augmented(index, rng))
            self.optimizer.step(self._rate(step, self.settings.epochs * len(batches)))
            totals += torch.stack(
                [loss * len(index), (logits.argmax(1) == self.train.labels[index]).sum()]
            )
        mean_loss, accuracy = (totals / len(self.train)).tolist()  # the one wait for the device
        if not math.isfinite(mean_loss):
            raise RadarrecError(
                f"The loss became {mean_loss} in epoch {epoch}. "
                f"Lower trainer.lr (now {self.settings.lr:g})."
            )
        return {"train_loss": mean_loss, "train_accuracy": accuracy}

    def _backward(
        self, doppler: Tensor, kinematics: Tensor, targets: Tensor
    ) -> tuple[Tensor, Tensor]:
        with self._autocast():
            logits = self.model(doppler, kinematics)
        loss = self._loss(logits.float(), targets)
        if auxiliary_loss := getattr(self.model, "auxiliary_loss", None):
            loss = loss + auxiliary_loss()
        loss.backward()
        return loss.detach(), logits.detach()

    def _autocast(self) -> torch.autocast:
        return torch.autocast(
            self.train.device.type, torch.bfloat16, self.bfloat16, cache_enabled=False
        )

    def _loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        smoothing = self.settings.label_smoothing
        return functional.cross_entropy(
            logits, targets, self.class_weights, label_smoothing=smoothing
        )

    def _shuffled(self, rng: torch.Generator, limit: int | None = None) -> list[Tensor]:
        order = torch.randperm(len(self.train), generator=rng, device=self.train.device)
        return batch_indices(order[:limit], self.settings.batch_size)

    def _rate(self, step: int, steps: int) -> float:
        if self.settings.schedule == "constant":
            return self.settings.lr
        warmth = min(1.0, (step + 1) / (WARM_UP * steps))
        return self.settings.lr * warmth * (1 + math.cos(math.pi * step / steps)) / 2

    def _watch(self) -> dict[str, float]:
        scores = {}
        with self._autocast():
            if self.watched:
                self._measure_batchnorm(CURVE_NORM_WINDOWS)
            for name, batches in self.watched.items():
                logits = logits_of(self.model, batches)
                scores[f"{name}_loss"] = self._loss(logits, batches.labels).item()
                scores[f"{name}_accuracy"] = (
                    (logits.argmax(1) == batches.labels).double().mean().item()
                )
        return scores

    @torch.no_grad()
    def _measure_batchnorm(self, windows: int) -> None:
        """Running statistics lag behind the weights, which makes held-out scores erratic.

        The windows are augmented, since the weights are fitted to the statistics of such batches.
        """
        norms = [m for m in self.model.modules() if isinstance(m, nn.modules.batchnorm._BatchNorm)]
        if not (norms and self.settings.recompute_batchnorm):
            return
        momenta = [norm.momentum for norm in norms]
        self.model.eval()
        rng, seen = self.train.generator(self.seed), 0
        for index in self._shuffled(rng, windows):
            seen += len(index)
            for norm in norms:
                norm.training, norm.momentum = (
                    True,
                    len(index) / seen,
                )  # a weighted mean of the batches
            self.model(*self.train.augmented(index, rng)[:2])
        for norm, momentum in zip(norms, momenta, strict=True):
            norm.training, norm.momentum = False, momentum

    @property
    def _stops_early(self) -> bool:
        return self.settings.patience is not None and "validation" in self.watched

    def _best_epoch(self) -> int:
        return int(np.argmin([row["validation_loss"] for row in self.history])) + 1

    def _out_of_patience(self) -> bool:
        if not (self._stops_early and self.history and self.settings.patience):
            return False
        return len(self.history) - self._best_epoch() >= self.settings.patience
