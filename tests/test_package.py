"""The package as users get it: from a wheel, and in the notebooks."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

ROOT = Path(__file__).parents[1]


def test_the_wheel_trains_from_an_empty_folder(tmp_path):
    for name in ("src", "configs"):
        shutil.copytree(
            ROOT / name, Path("source", name), ignore=shutil.ignore_patterns("*.egg-info")
        )
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, "source")
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", "source"],
        check=True,
        capture_output=True,
    )
    shutil.unpack_archive(next(Path("source/dist").iterdir()), "site", "zip")
    Path("empty").mkdir()
    program = """
import sys
from radarrec.cli.main import main
from radarrec.registry import CONFIGS
assert CONFIGS.parent.parent.name == "site", CONFIGS
sys.exit(main(["train", "data.size=0.01", "trainer.epochs=1", "out=run"]))
"""
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    subprocess.run([sys.executable, "-c", program], cwd="empty", env=environment, check=True)
    assert Path("empty/run/report.html").exists()


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs_and_draws(path, tmp_path):
    notebook = nbformat.read(path, 4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) >= 2
