import os
import signal
import subprocess
import sys
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from toys import QUICK, toy_recordings, write_tracks

import radarrec
from radarrec import RadarrecError, api
from radarrec.cli.main import main
from radarrec.config import compose
from radarrec.data.dataset import Dataset
from radarrec.files import locked
from radarrec.registry import config_group
from radarrec.studies.definition import expand, load_study
from radarrec.studies.jobs import plan_jobs
from radarrec.training.folds import FoldTrainer
from radarrec.training.job import data_key
from radarrec.training.launchers import Launcher
from radarrec.training.plan import Plan

STUDY = """
seeds: 2
settings: {split.folds: 2}
variants:
  full: {}
  "=1+1 <b>_50%": {model.graph: none}
"""
PLUGIN = """
import radarrec, torch

class Tiny(torch.nn.Module):
    def __init__(self, doppler_bins, num_classes, broken: bool = False):
        super().__init__()
        self.layer = torch.nn.Linear(doppler_bins + broken, num_classes)

    def forward(self, doppler, kinematics):
        return self.layer(doppler.mean(1))

def read(groups: int = 3):
    from toys import toy_recordings
    return toy_recordings(groups)

radarrec.register_model("tiny", Tiny, {"trainer.lr": 0.1})
radarrec.register_dataset("toys", read)
"""


@pytest.fixture
def command(toy_folder):
    Path("mine.yaml").write_text(STUDY)
    return [
        *QUICK,
        "trainer.epochs=3",
        "data=tracks",
        f"data.root={toy_folder}",
        "study=mine.yaml",
        "workers=2",
    ]


def same_scores(first, second):
    return first.results.drop(columns="run").equals(second.results.drop(columns="run"))


def finished_runs(out):
    return {path: path.stat().st_mtime_ns for path in Path(out).glob("runs/*/metrics.json")}


@pytest.mark.parametrize("name", config_group("study"))
def test_every_shipped_study_expands_to_distinct_runs_on_shared_folds(name, monkeypatch):
    monkeypatch.setenv("RADARREC_DATA", "measured")
    study, overrides = load_study({"study": name, "seeds": 2})
    cells = expand(study, overrides)
    assert len({str(cell.settings.recipe()) for cell in cells}) == len(cells)
    folds = 3 if name == "benchmark" else 5
    assert {(cell.settings.split.folds, cell.settings.split.seed) for cell in cells} == {
        (folds, 42)
    }
    names = {*study.variants, *(f"{v}, {c}" for v in study.variants for c in study.conditions)}
    assert not study.paper or set(study.paper.accuracy) <= names


def test_the_default_is_labelled_as_quick_and_a_varied_key_is_refused():
    assert "quick preset" in load_study({})[0].title
    with pytest.raises(RadarrecError, match=r"varies data\.window"):
        expand(*load_study({"study": "window", "data.window": 3}))


def test_a_study_skips_what_is_finished_and_redoes_what_changed(command, tmp_path):
    root = write_tracks(tmp_path / "data", toy_recordings())
    command += [f"data.root={root}", "out=study"]
    result = radarrec.ablate(*command, report="full")
    table = pd.read_csv("study/results.csv")
    assert len(table) == 2 * 2 * 2 and {"variant", "seed", "fold", "accuracy"} <= set(table)
    assert len({(path.parent / "split.csv").read_text() for path in finished_runs("study")}) == 1
    gap = result.summary["accuracy"].diff()[1]
    assert result.summary["difference"][1] == pytest.approx(gap)
    assert (
        result.summary["p_holm"][1] == result.summary["p"][1]
    )  # one comparison needs no correction
    assert {path.name for path in Path("study/figures").iterdir()} >= {
        "tsne.pdf",
        "attention.png",
        "differences.pdf",
    }

    assert table["variant"].iloc[-1] == "'=1+1 <b>_50%"
    assert "<b>" not in Path("study/report.html").read_text() + Path("study/summary.md").read_text()
    assert r"\_50\%" in Path("study/summary.tex").read_text()

    before = finished_runs("study")
    assert (
        radarrec.ablate(*command).summary.equals(result.summary)
        and finished_runs("study") == before
    )
    write_tracks(root, toy_recordings(1, seed=7))
    radarrec.ablate(*command, seeds=1, variants=["full"])
    assert len(finished_runs("study")) == len(before) + 1


def test_clean_training_is_shared_between_noise_levels():
    options = (
        *QUICK,
        "study=noise",
        "seeds=1",
        "split.folds=2",
        "conditions=[snr-10,snr20]",
        "out=study",
    )
    result = radarrec.ablate(*options, data=toy_recordings(), report="basic")
    assert len(finished_runs("study")) == 2 + 1
    clean = result.summary.query("variant == 'trained_clean'")["accuracy"].tolist()
    assert clean[0] < clean[1] and Path("study/figures/snr.png").exists()
    assert "tested with receiver noise at -10 dB" in repr(result)


@pytest.mark.skipif(os.name != "posix", reason="sends SIGKILL")
def test_a_killed_study_gives_the_same_table(command):
    command += ["trainer.epochs=10", "checkpoint_s=0"]
    unbroken = radarrec.ablate(*command, "out=unbroken")
    process = subprocess.Popen([sys.executable, "-m", "radarrec", "ablate", *command, "out=killed"])
    while not (finished_runs("killed") and list(Path("killed").glob("runs/*/checkpoints/fold-*"))):
        assert process.poll() is None
        time.sleep(0.01)
    process.send_signal(signal.SIGKILL)
    process.wait()
    assert not Path("killed/summary.csv").exists()
    assert radarrec.ablate(*command, "out=killed").results.equals(unbroken.results)


def test_a_sweep_of_a_users_own_model_with_a_failing_run(capsys, monkeypatch):
    monkeypatch.setattr("radarrec.models.registry.MODELS.registered", {})
    monkeypatch.setattr("radarrec.datasets.registry.DATASETS.registered", {})
    Path("plugin.py").write_text(PLUGIN)
    sweep = [
        "train",
        "-m",
        *QUICK,
        "model=tiny",
        "data=toys",
        "data.groups=5",
        "--plugin",
        "plugin.py",
        "out=sweep",
    ]
    assert main([*sweep, "trainer.lr=1e-9,0.1", "model.broken=false,true"]) == 1
    assert (
        "2 run(s) failed, and the others are kept. trainer.lr=1e-09 model.broken=True"
        in capsys.readouterr().err
    )
    summary = pd.read_csv("sweep/summary.csv")
    assert summary["variant"].tolist() == [
        "trainer.lr=0.1 model.broken=False",
        "trainer.lr=1e-09 model.broken=False",
    ]
    Path("plugin.py").write_text(PLUGIN.replace("mean(1)", "amax(1)"))
    assert main([*sweep, "trainer.lr=0.1"]) == 0 and len(finished_runs("sweep")) == 3


def test_submitits_local_executor_gives_the_local_table(command):
    command += ["seeds=1", "variants=[full]"]
    remote = radarrec.ablate(*command, "launcher=slurm", "launcher.cluster=local", "out=slurm")
    assert len(list(Path("slurm/slurm").glob("*_log.out"))) == 2 + 1  # folds, and their scoring
    assert same_scores(remote, radarrec.ablate(*command, "out=local"))


def test_a_two_node_ray_cluster_gives_the_local_table(command, monkeypatch):
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # keeps Ray on loopback
    from ray.cluster_utils import Cluster

    node = {"node_ip_address": "127.0.0.1", "object_store_memory": 10**8}
    cluster = Cluster(
        initialize_head=True, head_node_args={"num_cpus": 0, "include_dashboard": False, **node}
    )
    try:
        cluster.add_node(num_cpus=1, **node)  # the head has no CPU, so every run crosses to here
        remote = radarrec.ablate(
            *command, "seeds=1", "launcher=ray", f"launcher.address={cluster.address}", "out=ray"
        )
    finally:
        cluster.shutdown()
    assert same_scores(remote, radarrec.ablate(*command, "seeds=1", "out=local"))


def test_edits_to_a_loaded_dataset_reach_the_workers(toy_folder):
    dataset = radarrec.load_dataset("tracks", root=toy_folder)
    for item in dataset:
        item.group = f"day{item.group[-1]}"
    dataset[0].doppler, dataset[0].kinematics = dataset[0].doppler[:3], dataset[0].kinematics[:3]
    result = radarrec.ablate(*QUICK, "study=stability", "seeds=1", "trainer.epochs=1", data=dataset)
    assert result.summary["groups"].tolist() == [5] and "Dropped 1 recording" in repr(result)


def test_model_options_go_to_the_variants_that_have_them():
    cells = expand(*load_study({"study": "compare", "seeds": 1, "model.image_size": 32}))
    assert [cell.settings.model.options.get("image_size") for cell in cells].count(32) == 3
    assert expand(*load_study({"study": "kurtosis", "experiment": "paper_kurtosis"}))
    with pytest.raises(RadarrecError, match=r"Did you mean model\.tau"):
        expand(*load_study({"study": "compare", "model.tua": 2}))


def test_a_sweep_chooses_within_each_fold(toy_folder):
    options = (*QUICK, "data=tracks", f"data.root={toy_folder}", "split.folds=3", "workers=1")
    result = api.sweep(*options, "trainer.epochs=1", "trainer.lr=1e-9,1e-4,3e-4")
    runs = {row.variant: row.runs[0] for row in result.text.rows}
    right = []
    for fold, chosen in enumerate(result.selection.chosen):
        merits = {name: run.metrics["validation"]["folds"][fold] for name, run in runs.items()}
        assert chosen == min(
            merits, key=lambda name: (-merits[name]["accuracy"], merits[name]["loss"])
        )
        right += runs[chosen].predictions.query("fold == @fold").eval("label == predicted").tolist()
    assert result.selection.accuracy == pytest.approx(np.mean(right)) and len(right) == 75
    assert f"Nested score: {100 * np.mean(right):.2f}%" in repr(result)


def test_a_dead_worker_fails_its_own_run_alone(monkeypatch):
    monkeypatch.setattr("radarrec.models.registry.MODELS.registered", {})

    def fragile(doppler_bins: int, num_classes: int, dies: bool = False):
        return os._exit(1) if dies else radarrec.models.BiLSTM(doppler_bins, 9, num_classes, 4)

    radarrec.register_model("fragile", fragile)
    Path("mine.yaml").write_text("variants: {dies: {model.dies: true}, lives: {}}")
    options = (
        *QUICK,
        "trainer.epochs=1",
        "split.folds=1",
        "study=mine.yaml",
        "seeds=1",
        "workers=1",
    )
    result = radarrec.ablate(*options, model="fragile", data=toy_recordings(2))
    assert result.summary["variant"].tolist() == ["lives"] and "worker died" in result.failures[0]


def test_a_study_that_the_lock_refuses_writes_nothing(command):
    with locked(Path("study")):
        Path("study/study.json").write_text("theirs")
        with pytest.raises(RadarrecError, match="Another process"):
            radarrec.ablate(*command, "out=study")
    assert Path("study/study.json").read_text() == "theirs"


def test_precision_and_kinematics_name_a_run(monkeypatch):
    def folder(recordings, bfloat16=False):
        monkeypatch.setattr("radarrec.inference.devices.processor_has_bfloat16", lambda: bfloat16)
        cells = expand(*load_study({"study": "stability", "seeds": 1, "device": "cpu"}))
        datasets = {data_key(cells[0].settings): Dataset(recordings)}
        return plan_jobs(cells, datasets, None, Launcher(), Path())[0][0].folder

    recordings = toy_recordings(1)
    corrected = [replace(item, kinematics=-item.kinematics) for item in recordings]
    assert folder(recordings) == folder(toy_recordings(1))
    assert len({folder(recordings), folder(corrected), folder(recordings, bfloat16=True)}) == 3


def test_models_are_timed_where_they_were_trained(monkeypatch):
    monkeypatch.setattr("radarrec.studies.timing.load", None)  # not on this host
    Path("mine.yaml").write_text(
        "{show: [speed], variants: {trees: {model: xgboost, model.trees: 2}}}"
    )
    options = (*QUICK, "study=mine.yaml", "seeds=1", "split.folds=1")
    result = radarrec.ablate(*options, data=toy_recordings(2))
    assert not result.failures and result.summary["runtime"].tolist() == ["native"]
    assert "Latency ms" in repr(result)


def test_the_benchmark_runs_on_the_data_at_hand_or_on_the_users(monkeypatch):
    Path("measured/glasgow").mkdir(parents=True)
    monkeypatch.setenv("RADARREC_DATA", "measured")
    study, overrides = load_study({"study": "benchmark"})
    assert list(study.conditions) == ["glasgow", "sim_tracks", "sim_bistatic"]
    assert "holds rdrd" in study.notes[0]
    assert (
        expand(study, overrides)[0].settings.data.options["root"]
        == Path("measured/glasgow").resolve()
    )

    cells = expand(*load_study({"study": "benchmark", "data": "signals", "data.root": "mine"}))
    assert {cell.settings.data.options["root"].name for cell in cells} == {"mine"}
    assert Counter(cell.variant for cell in cells) == {
        **dict.fromkeys(("radarrec_net", "rocket", "xgboost", "dsstcagcn"), 3),
        **dict.fromkeys(("sk_resnet34", "resnet18"), 1),
    }
    Path("two.yaml").write_text("""
        base: benchmark
        conditions: {roof: {data: signals, data.root: a}, mast: {data: tracks, data.root: b}}
    """)
    assert len(expand(*load_study({"study": "two.yaml"}))) == 2 * len(cells)


def test_runs_share_a_rejection_rule_only_where_they_would_fit_the_same():
    changes = [
        ["seed=1"],
        ["seed=2", "model.graph=none"],
        ["noise.snr_db=0"],
        ["split.seed=7"],
        ["data.stride=2"],
        ["scaling.bin_mps=0.5"],
    ]
    shared, data, cpu = {}, Dataset(toy_recordings()), torch.device("cpu")
    for change in changes:
        overrides, _ = api.collect_settings(
            [*QUICK, "trainer.epochs=1", "split.folds=2", *change], {}
        )
        plan = Plan.make(compose(overrides), data)
        kept, fresh = (FoldTrainer(plan, cpu, None, rules).all_folds() for rules in (shared, None))
        for ours, theirs in zip(kept, fresh, strict=True):
            torch.testing.assert_close(
                ours.model.state_dict(), theirs.model.state_dict(), rtol=0, atol=0
            )
    assert len(shared) == 2 * (len(changes) - 1)
