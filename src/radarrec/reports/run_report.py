"""The report.html of a run or an evaluation."""

from pathlib import Path
from typing import Any

import pandas as pd

from radarrec.data.dataset import Dataset
from radarrec.inference.recognizer import Recognizer
from radarrec.reports import run_figures, run_text
from radarrec.reports.data_figures import add_data_figures
from radarrec.reports.model_figures import add_model_figures
from radarrec.reports.page import Page
from radarrec.reports.style import name_key
from radarrec.settings import RunSettings
from radarrec.training.run import CONFIG


def add_curves(page: Page, history: pd.DataFrame, simulated: bool, of: str = "") -> None:
    if len(history):
        caption = (
            "Training scores are under dropout and augmentation."
            + " Thin lines are folds." * bool(history["fold"].max())
        )
        page.add_figure(
            "curves", f"Training curves{of}", run_figures.curves(history, simulated), caption
        )


def write_run_report(
    folder: Path,
    settings: RunSettings,
    metrics: dict[str, Any],
    history: pd.DataFrame,
    recognizer: Recognizer,
    dataset: Dataset,
) -> None:
    classes, simulated = metrics["classes"], metrics["simulated"]
    page = Page(
        folder,
        f"{metrics['model']} on {metrics['data']}",
        run_text.headline(metrics),
        run_text.notes(metrics) + name_key(classes),
        (folder / CONFIG).read_text(encoding="utf-8"),
    )
    page.add_table("Scores by class", run_text.class_table(metrics))
    matrix = run_figures.confusions({"": (metrics["confusion_matrix"], classes)}, simulated)
    page.add_figure("confusion", "Confusion matrix", matrix, "Counts of held-out windows.")
    add_curves(page, history, simulated)
    if settings.report == "full":
        add_data_figures(page, dataset, recognizer.description.window)
        add_model_figures(page, recognizer, dataset)
    page.write()
