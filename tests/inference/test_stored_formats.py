"""What each release stored still opens, and answers as it did. Never remake these files."""

import json
import lzma
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from toys import first_windows, toy_recordings

import radarrec

STORED = sorted(Path(__file__).parent.glob("format-*/*.pt"))


@pytest.mark.parametrize("path", STORED, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_stored_model_answers_as_it_did(path):
    expected = json.loads(path.with_name("probabilities.json").read_text())[path.stem]
    windows = first_windows(toy_recordings(1, seed=9))
    assert radarrec.load(path, "cpu").predict_proba(*windows) == pytest.approx(
        np.array(expected), abs=1e-4
    )


def test_a_stored_rejection_rule_answers_as_it_did():
    stored = Path(__file__).parent / "format-2"
    Path("model.pt").write_bytes(lzma.decompress((stored / "rocket.pt.xz").read_bytes()))
    expected = pd.read_csv(stored / "rocket-predictions.csv")
    found = radarrec.evaluate("model.pt", data=toy_recordings(1, seed=9), out="eval", report="none")
    assert found.predictions[expected.columns].values == pytest.approx(expected.values, abs=1e-4)


@pytest.mark.parametrize("format_", ["format-1", "format-2"])
@pytest.mark.parametrize("way", [{"out": "run", "resume": True}, {"experiment": "run/config.yaml"}])
def test_a_stored_run_resumes_or_repeats_as_its_release_would_have(way, format_):
    stored = Path(__file__).parent / format_
    shutil.copytree(stored / "unfinished", "run")
    run = radarrec.train(data=toy_recordings(), **way)
    expected = pd.read_csv(stored / "unbroken-history.csv")["train_loss"].tolist()
    assert run.config["augment"]["clutter"] == 0
    assert run.history["train_loss"].tolist() == pytest.approx(expected, abs=2e-3)


def stored_signal_run(name):
    """A run in noise, on a flat folder of clips with DC and padding."""
    stored = Path(__file__).parent / "format-1"
    shutil.copytree(stored / "recordings", "recordings")
    config = shutil.copytree(stored / name, Path("run")) / "config.yaml"
    config.write_text(
        config.read_text().replace("/radar/recordings", str(Path("recordings").resolve()))
    )
    return radarrec.Run(stored / name.removesuffix("-unfinished"))


def assert_same_predictions(ours, theirs, tolerance):
    assert ours[["recording", "group", "start", "fold"]].equals(
        theirs[["recording", "group", "start", "fold"]]
    )
    assert ours["p_fast"].tolist() == pytest.approx(theirs["p_fast"].tolist(), abs=tolerance)


@pytest.mark.parametrize("name", ["signals", "scaled-noise"])
def test_a_stored_run_reproduces_its_score_in_its_noise(name):
    then = stored_signal_run(name)
    now = radarrec.evaluate("run", report="none")
    assert_same_predictions(now.predictions, then.predictions, 1e-4)
    assert now.metrics["protocol"] == then.metrics["protocol"] and "changed" not in str(now)
    assert radarrec.train(out="run", resume=True).metrics == then.metrics


def test_a_stored_run_on_signals_resumes_to_the_unbroken_result():
    unbroken = stored_signal_run("signals-unfinished")
    resumed = radarrec.train(out="run", resume=True)
    assert_same_predictions(resumed.predictions, unbroken.predictions, 2e-3)
    assert_same_predictions(
        radarrec.evaluate("run", report="none").predictions, resumed.predictions, 0
    )


def test_a_stored_model_knows_its_training_recordings():
    stored = Path(__file__).parent / "format-1"
    result = radarrec.evaluate(
        stored / "xgboost.pt", data=toy_recordings(), out="eval", report="none"
    )
    assert "recording(s) that the model was trained or validated on" in str(result)


def test_the_command_that_began_a_stored_run_resumes_it():
    shutil.copytree(Path(__file__).parent / "format-1" / "unfinished", "run")
    run = radarrec.train(model="radarrec_net", data=toy_recordings(), out="run", resume=True)
    assert run.metrics["model"] == "radarrec_net_v1"
