"""The commands and code of the README and the two guides, at a small size."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
import results
from lss_toys import write_daur

from radarrec.cli.main import main

ROOT = Path(__file__).parents[1]
STEP = re.compile(
    r"^    (?:[^\n]* && )?radarrec ([^\n]*)|^```python\n(.*?)^```", re.MULTILINE | re.DOTALL
)
ONE_EPOCH = ["trainer.epochs=1", "progress=false"]
SMALL_STUDY = [*ONE_EPOCH, "seeds=1", "split.folds=2", "workers=1", "report=none"]


def follow(page, smaller, monkeypatch):
    """Run each step of a page. `smaller` gives the settings to add to a command's words."""
    names, steps = {}, STEP.findall((ROOT / page).read_text(encoding="utf-8"))
    assert len(steps) > 2
    for command, code in steps:
        exec(code, names)
        words = shlex.split(command, comments=True)
        if "<" in words:
            *words, _, source = words
            with Path(source).open() as pipe:
                monkeypatch.setattr("sys.stdin", pipe)
                assert main(words) == 0
        elif words:
            assert main([*words, *smaller(words)]) == 0, command


def test_the_readme(monkeypatch, capsys):
    def smaller(words):
        size = [] if "data=signals" in words else ["data.size=0.01"]
        return {
            "simulate": ["data.recordings=12"],
            "inspect": size,
            "train": [*size, *ONE_EPOCH, "report=none"],
            "ablate": [*size, *SMALL_STUDY, "variants=[full,no_gcn]"],
        }.get(words[0], [])

    follow("README.md", smaller, monkeypatch)
    assert "Accuracy" in capsys.readouterr().out


def test_from_a_folder_to_a_live_detector(monkeypatch, capsys):
    def smaller(words):
        small_model = ["model=rocket", "model.kernels=4", "report=none"]
        return {"simulate": ["data.recordings=60"], "train": small_model}.get(words[0], [])

    follow("docs/live-detector.md", smaller, monkeypatch)
    events, printed = pd.read_csv("roof-events.csv"), capsys.readouterr().out
    assert events["predicted"].tolist() == ["drone", "person"]
    assert events["start_s"].tolist() == pytest.approx([4, 11], abs=1)
    assert all(words in printed for words in ("s: drone, p=", "person from", "  0.0 s: no_target"))


def test_from_lss_daur_to_the_papers_tables(monkeypatch):
    classes = (
        "Bird",
        "Fixed-wing UAV",
        "Helicopter",
        "Passenger ship",
        "Rotary drone",
        "Speedboat",
    )
    for number, label in enumerate(classes * 2):
        write_daur(Path("LSS-DAUR-1.0"), f"2023061910{number:02d}00", label, frames=52)
    picked = {
        "study=compare": "variants=[dsstcagcn,xgboost]",
        "study=components": "variants=[no_gcn]",
        "study=window": "variants=[T5]",
        "study=neighbourhood": "variants=[tau1]",
        "study=noise": "conditions=[snr0]",
        "study=leakage": "variants=[by_group]",
    }

    def smaller(words):
        if words[0] == "ablate":
            return [*SMALL_STUDY, picked[words[1]]]
        return [*ONE_EPOCH, "report=none"] if words[0] == "train" else []

    follow("docs/lss-daur.md", smaller, monkeypatch)
    assert len(list(Path("studies").glob("table-*/summary.tex"))) == 5
    assert "99.73" in Path("studies/table-8/summary.tex").read_text()


def test_the_results_script_replaces_only_its_own_block(monkeypatch):
    page = Path("page.md")
    page.write_text("a\n<!-- one -->\nold\n<!-- end -->\nb\n<!-- two -->\nkept\n<!-- end -->\n")
    monkeypatch.setattr(results, "PAGES", [page])
    results.fill("one", r"\1 \*")
    assert page.read_text() == (
        "a\n<!-- one -->\n\n\\1 \\*\n\n<!-- end -->\nb\n<!-- two -->\nkept\n<!-- end -->\n"
    )
