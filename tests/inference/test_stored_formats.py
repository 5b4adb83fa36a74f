"""Models saved in each released format still answer as they did. Never remake these files."""

import json
from pathlib import Path

import numpy as np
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
