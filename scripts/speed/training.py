"""Epochs, runs, folds and studies."""

import shutil
from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from statistics import mean

import references
import torch

import radarrec
from radarrec.api import collect_settings
from radarrec.config import compose
from radarrec.registry import config_group
from radarrec.training.folds import new_fold
from radarrec.training.plan import Plan, fit_preprocessing
from radarrec.training.trainer import Trainer
from speed.generated import MODELS, QUIET, as_files, paper_sized, random_tracks
from speed.race import Row, Work, command, race, seconds

# Training on all that is not tested, as the baseline does.
AS_BASELINE = ("split.validation=0", "data.stride=5", *QUIET)
PAPER_WINDOWS = 1200


def training(options: Namespace) -> Iterator[Row]:
    device = f"device={options.device}"
    # Imports and first calls, on both sides, would otherwise fall on the first row.
    radarrec.train(*QUIET, "trainer.epochs=1", device, data=random_tracks(12))
    references.train_plain(64, 1, options.device)
    plain_epoch = references.plain_training(PAPER_WINDOWS, options.device)
    name = f"One epoch of {PAPER_WINDOWS:,} windows"
    yield race(name, _epoch("dsstcagcn", options.device), plain_epoch, rounds=7)
    for tracks, epochs, precision, rounds in (
        (paper_sized(), 40, "auto", 2),
        (paper_sized(), 5, "float32", 1),
        (random_tracks(12), 15, "auto", 3),
        (random_tracks(600, frames=150), 1, "auto", 1),
    ):
        settings = (*AS_BASELINE, f"trainer.epochs={epochs}", f"trainer.precision={precision}")
        windows = len(radarrec.torch_datasets(*AS_BASELINE, data=tracks)["train"])
        kind = "One run" if precision == "auto" else f"One run in {precision}"
        yield race(
            f"{kind}: {windows:,} windows, {epochs} epoch(s)",
            partial(radarrec.train, *settings, device, data=tracks),
            partial(references.train_plain, windows, epochs, options.device),
            rounds=rounds,
        )


def folds(options: Namespace) -> Iterator[Row]:
    settings = (*as_files(paper_sized(), "paper"), f"device={options.device}")
    five_folds = ("train", *settings, "split.folds=5", "trainer.epochs=40")
    ten_seeds = ("ablate", "study=stability", "seeds=10", "split.folds=1", "trainer.epochs=15")
    plain_epoch = references.plain_training(PAPER_WINDOWS, options.device)
    plain_epoch()
    for name, arguments, epochs in (
        ("five folds of 40 epochs", five_folds, 200),
        ("the same without validation", (*five_folds, "split.validation=0"), 200),
        ("ten seeds of 15 epochs", (*ten_seeds, *settings, *AS_BASELINE), 150),
    ):
        # Means on both sides, since a command cannot leave out the machine's slow spells either.
        rows, epochs_s = [], [seconds(plain_epoch) for _ in range(10)]
        for _ in range(options.rounds):
            rows.append(command(name, *arguments, "out=timed"))
            shutil.rmtree("timed")  # or a study would find its runs finished
            epochs_s += [seconds(plain_epoch) for _ in range(10)]
        ours_s, epoch_s = mean(row.ours_s for row in rows), mean(epochs_s)
        yield Row(rows[0].work, ours_s, epochs * epoch_s, f"Baseline, {epochs} epochs")


def other_models(options: Namespace) -> Iterator[Row]:
    """These have no plain twin, so their folds race against the same folds in turn."""
    device, tracks = f"device={options.device}", paper_sized()
    name = f"`radarrec_net`: one epoch of {PAPER_WINDOWS:,} windows"
    yield race(name, _epoch("radarrec_net", options.device))
    for model, length in zip(MODELS[1:], ("3 epochs", "fitted"), strict=True):
        train = partial(radarrec.train, *AS_BASELINE, device, "trainer.epochs=3", model=model)
        for windows, data in ((114, random_tracks(12)), (PAPER_WINDOWS, tracks)):
            name = f"`{model}`: one run, {windows:,} windows, {length}"
            yield race(name, partial(train, data=data), rounds=1)
        five_folds = partial(train, "split.folds=5", data=tracks)
        in_turn = partial(five_folds, workers=1, threads=torch.get_num_threads())
        yield race(f"`{model}`: five folds, {length}", five_folds, in_turn, "In turn", rounds=1)


def zoo(options: Namespace) -> Iterator[Row]:
    settings = (*AS_BASELINE, "trainer.epochs=1", f"device={options.device}")
    for model in config_group("model"):
        train = partial(radarrec.train, *settings, model=model, data=random_tracks(12))
        yield race(f"`{model}`: one run, 114 windows, 1 epoch", train, rounds=1)


def _epoch(model: str, device: str) -> Work:
    given = {"model": model, "data": paper_sized(), "trainer.min_steps": 0}
    overrides, dataset = collect_settings(AS_BASELINE, given)
    plan, target = Plan.make(compose(overrides), dataset), torch.device(device)
    fold = new_fold(plan, 0).model.to(target)
    parts = plan.batches(plan.split.folds[0], fold.preprocessor, target, with_test=False)
    fit_preprocessing(parts)
    assert len(parts["train"]) == PAPER_WINDOWS
    return partial(Trainer(fold.model, parts["train"], {}, plan.settings.trainer, 0).train_epoch, 1)
