"""A run's folds on several workers."""

import os
import random
import subprocess
import sys
import threading
import time
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from toys import QUICK, same_weights, toy_recordings

import radarrec
from radarrec import RadarrecError
from radarrec.config import compose
from radarrec.data.dataset import Dataset
from radarrec.training import processes
from radarrec.training.folds import FoldTrainer
from radarrec.training.launchers import Launcher
from radarrec.training.trainer import Trainer

THREE_FOLDS = (*QUICK, "split.folds=3", "trainer.epochs=3")
SCRIPT = """
from __future__ import annotations
from typing import Literal
import os, pathlib, threading, time, torch, radarrec
from toys import QUICK, toy_recordings

class Mine(torch.nn.Module):
    def __init__(self, doppler_bins, num_classes, pool: Literal["mean"] = "mean"):
        super().__init__()
        self.layer = torch.nn.Linear(doppler_bins, num_classes)
        pathlib.Path(f"built-by-{os.getpid()}").touch()
        while len(list(pathlib.Path().glob("built-by-*"))) < 2:
            time.sleep(0.05)

    def forward(self, doppler, kinematics):
        return self.layer(doppler.mean(1))

print("begun")
radarrec.register_dataset("unused", threading.Lock().locked)
radarrec.register_model("mine", Mine)
run = radarrec.train(*QUICK, "split.folds=3", model="mine", data=toy_recordings(), workers=2)
print(len(run.metrics["folds"]))
"""


@pytest.fixture
def only_in_workers(monkeypatch):
    """Toy folds are over before a worker has started, so the caller is kept from taking any."""
    monkeypatch.setattr("concurrent.futures.Future.cancel", lambda self: False)


def train(*overrides, **settings):
    return radarrec.train(*THREE_FOLDS, *overrides, data=toy_recordings(), **settings)


def assert_same(first, second):
    assert same_weights(radarrec.load(first), radarrec.load(second))
    assert first.predictions.equals(second.predictions) and first.history.equals(second.history)


@pytest.mark.parametrize(("model", "threads"), [("radarrec_net", None), ("rocket", 2)])
def test_the_workers_change_nothing(model, threads, only_in_workers, monkeypatch):
    alone = train(model=model, threads=threads, workers=1)
    monkeypatch.setattr(FoldTrainer, "_trained", None)
    assert_same(alone, train(model=model, threads=threads, workers=2))


def test_a_fold_has_its_threads_and_the_caller_keeps_theirs(monkeypatch):
    before, seen, trained = torch.get_num_threads(), [], FoldTrainer._trained
    monkeypatch.setattr(
        FoldTrainer,
        "_trained",
        lambda *given: seen.append(torch.get_num_threads()) or trained(*given),
    )
    run = train("trainer.epochs=1", threads=3)
    assert seen == [3, 3, 3] and run.metrics["environment"]["threads"] == 3
    assert torch.get_num_threads() == before


def test_a_cluster_gets_a_job_for_each_fold_and_one_to_score():
    remote = train("launcher=slurm", "launcher.cluster=local", "split.folds=2", out="remote")
    assert len(list(Path("remote/slurm").glob("*_log.out"))) == 2 + 1
    assert_same(remote, train("split.folds=2", threads=1))


def test_a_script_needs_no_main_guard():
    Path("script.py").write_text(SCRIPT)
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    done = subprocess.run(
        [sys.executable, "script.py"], env=env, capture_output=True, text=True, timeout=120
    )
    assert (done.stdout.split(), done.stderr) == (["begun", "3"], "")


@pytest.mark.skipif(os.name != "posix", reason="sends SIGKILL")
def test_a_killed_run_resumes_exactly_on_other_workers(toy_folder):
    options = [*THREE_FOLDS, "trainer.epochs=60", "data=tracks", f"data.root={toy_folder}"]
    options += ["threads=1", "checkpoint_s=0"]
    command = [sys.executable, "-m", "radarrec", "train", *options, "workers=2", "out=killed"]
    with subprocess.Popen(command) as process:
        while len(list(Path("killed").glob("checkpoints/fold-*"))) < 2:
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    assert not Path("killed/metrics.json").exists()
    assert_same(radarrec.train(out="killed", resume=True), radarrec.train(*options))


def test_a_model_that_cannot_travel_is_trained_here_and_says_so(
    only_in_workers, monkeypatch, caplog
):
    monkeypatch.setattr("radarrec.models.registry.MODELS.registered", {})
    lock = threading.Lock()
    radarrec.models.DSSTCAGCN(8, 0, 2, graph="sage")  # PyG writes a module, which is no edit

    def build(doppler_bins: int, num_classes: int):
        with lock:
            return radarrec.models.BiLSTM(doppler_bins, 9, num_classes, 4)

    radarrec.register_model("locked", build)
    assert len(train(model="locked", workers=2).metrics["folds"]) == 3
    assert "is trained here" in caplog.text


def test_a_mistake_in_a_worker_is_told_and_frees_the_folder(only_in_workers):
    with pytest.raises(RadarrecError, match="loss became nan"):
        train("trainer.lr=1e30", workers=2, out="run")
    assert [path.name for path in Path("run").glob("[!.]*")] == []


@pytest.mark.parametrize(
    ("cores", "folds", "threads", "free_gib", "workers"),
    [
        (2, 5, 1, 99, 3),  # three and then two, with no core idle
        (2, 4, 1, 99, 2),
        (2, 51, 1, 99, 2),
        (1, 5, 1, 99, 1),
        (16, 5, 3, 99, 5),
        (16, 50, 4, 99, 4),
        (16, 50, 1, 7, 3),
        (16, 50, 1, 1, 1),
    ],
)
def test_the_default_workers_fit_the_cores_and_the_memory(
    cores, folds, threads, free_gib, workers, monkeypatch
):
    monkeypatch.setattr(processes, "free_bytes", lambda: free_gib * 2**30)
    assert processes.default_workers(folds, cores, threads, 2 * 2**30) == workers


def test_large_images_and_a_containers_limit_count(monkeypatch):
    data = Dataset(toy_recordings(1))
    small, large = ({"model": "cbam_swin", "model.image_size": size} for size in (32, 224))
    assert processes.worker_bytes(compose(large), data) > 2 * processes.worker_bytes(
        compose(small), data
    )
    monkeypatch.setattr(processes, "CONTAINER_LIMITS", [Path("none"), limit := Path("memory.max")])
    limit.write_text("1000\n")
    assert processes.free_bytes() < 1000
    limit.write_text("max\n")
    assert processes.free_bytes() > 1000


def test_spectra_rounded_beforehand_train_the_same_weights(monkeypatch):
    rounded = train("trainer.precision=bfloat16", "split.folds=1")
    monkeypatch.setattr(radarrec.models.DSSTCAGCN, "begins_with_product", False)
    assert_same(rounded, train("trainer.precision=bfloat16", "split.folds=1"))


def test_a_model_may_draw_from_any_global_generator(monkeypatch):
    monkeypatch.setattr("radarrec.models.registry.MODELS.registered", {})

    class Drawing(radarrec.models.BiLSTM):
        def forward(self, doppler, kinematics):
            gain = np.random.rand() + random.random() if self.training else 1  # noqa: NPY002
            return super().forward(gain * doppler, kinematics)

    radarrec.register_model("drawing", Drawing)
    state, first = random.getstate(), train(model="drawing")
    assert random.getstate() == state
    np.random.rand(), random.random()  # noqa: NPY002
    assert_same(first, train(model="drawing"))


def test_a_resumed_run_keeps_its_threads(monkeypatch):
    def interrupted(self, epoch, train_epoch=Trainer.train_epoch):
        if epoch == 2:
            raise KeyboardInterrupt
        return train_epoch(self, epoch)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Trainer, "train_epoch", interrupted)
        train(threads=3, checkpoint_s=0)
    assert train(resume=True).metrics["environment"]["threads"] == 3


def test_a_model_edited_after_its_import_is_not_mixed_with_its_new_code(
    only_in_workers, monkeypatch, caplog
):
    monkeypatch.setattr("radarrec.models.registry.MODELS.registered", {})
    monkeypatch.syspath_prepend(Path.cwd())
    source = Path("edited_model.py")
    source.write_text("import radarrec.models\nclass Mine(radarrec.models.BiLSTM): ...")
    radarrec.register_model("mine", __import__("edited_model").Mine)
    source.write_text("import radarrec.models\nclass Mine(radarrec.models.DSSTCAGCN): ...")
    try:
        assert_same(train(model="mine", workers=2), train(model="mine", workers=1))
    finally:
        del sys.modules["edited_model"]
    assert "trained in turn" in caplog.text


def test_leaving_slurm_cancels_its_jobs_and_submits_no_more(monkeypatch):
    jobs, begun = [], threading.Event()

    def sbatch(_, work):
        begun.set()
        time.sleep(0.2)
        jobs.append(Mock(done=lambda: False))
        return jobs[-1]

    monkeypatch.setattr("submitit.AutoExecutor.submit", sbatch)
    launcher = Launcher(name="slurm", cluster="local")
    with launcher.started(20, 1, [compose({})], Path()) as submit:
        for _ in range(20):
            submit(print)
        begun.wait()
    assert 0 < len(jobs) < 20 and all(job.cancel.called for job in jobs)
