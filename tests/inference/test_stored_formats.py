"""What each release stored still opens, and answers as it did. Never remake these files."""

import json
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


@pytest.mark.parametrize("way", [{"out": "run", "resume": True}, {"experiment": "run/config.yaml"}])
def test_a_stored_run_resumes_or_repeats_as_its_release_would_have(way):
    stored = Path(__file__).parent / "format-1"
    shutil.copytree(stored / "unfinished", "run")
    run = radarrec.train(data=toy_recordings(), **way)
    expected = pd.read_csv(stored / "unbroken-history.csv")["train_loss"].tolist()
    assert run.config["augment"]["clutter"] == 0
    assert run.history["train_loss"].tolist() == pytest.approx(expected, abs=2e-3)
