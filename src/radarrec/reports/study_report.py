"""The report.html of a study."""

import math
import re

import pandas as pd

from radarrec.data.dataset import Dataset
from radarrec.inference.recognizer import load
from radarrec.reports import score_figures, study_figures
from radarrec.reports.captions import CONFUSION, CURVES, DETECTION, OVER_TIME
from radarrec.reports.data_figures import add_data_figures
from radarrec.reports.model_figures import add_model_figures
from radarrec.reports.page import Page
from radarrec.reports.run_figures import confusions
from radarrec.reports.style import name_key
from radarrec.studies.engine import StudyResult
from radarrec.studies.paper_table import paper_table
from radarrec.studies.summary import Row
from radarrec.tables import Table
from radarrec.training.detection import Curve
from radarrec.training.run import CONFIG, Run
from radarrec.training.run_text import detection_table

MOST_PANELS, HISTOGRAM_SEEDS = 8, 8


def write_study_report(result: StudyResult, full: bool) -> None:
    """`full` adds figures of each dataset, and of its first row's model."""
    text, rows = result.text, result.text.rows
    notes = name_key(list(dict.fromkeys(name for row in rows for name in row.classes)))
    settings = (rows[0].trained_folder / CONFIG).read_text(encoding="utf-8")
    notes += name_key([row.name for row in rows])
    page = Page(result.path, text.title, text.lines(), notes, settings)
    if rows[0].condition:
        table, caption = paper_table(text)
        page.add_table("Summary", table, caption)
    page.add_table("Each row", text.table())
    _add_accuracies(page, rows)
    if compared := [row for row in rows if "p" in row.values]:
        page.add_figure("differences", "Differences", study_figures.differences(compared))
    if many := [row for row in rows if len(row.runs) >= HISTOGRAM_SEEDS]:
        figure = study_figures.seed_histogram(many, text.simulated)
        page.add_figure("seeds", "Spread over seeds", figure)
    for name, own in text.by_dataset.items():
        if len(text.by_dataset) > 1:
            page.begin_part(name, re.sub(r"\W+", "-", name))
        _add_dataset(page, own, result.dataset_of(own[0]) if full else None)
    page.write()


def _add_accuracies(page: Page, rows: list[Row]) -> None:
    """Against the SNR or the amount of training data, where the conditions vary that alone."""
    one_dataset, simulated = len({row.dataset for row in rows}) == 1, rows[0].simulated
    levels = {row.settings.noise.snr_db for row in rows}
    if one_dataset and len(levels) > 1 and None not in levels:
        page.add_figure("snr", "Accuracy against SNR", study_figures.against_snr(rows, simulated))
        first_variant = [row for row in rows if row.variant == rows[0].variant]
        figure = study_figures.classes_against_snr(first_variant, simulated)
        page.add_figure("classes-snr", f"Each class against SNR, for {rows[0].variant}", figure)
    elif one_dataset and len({row.settings.split.train_share for row in rows}) > 1:
        page.add_figure("learning", "Learning curve", study_figures.learning_curve(rows, simulated))
    else:
        page.add_figure("accuracy", "Accuracy", study_figures.accuracies(rows))


def _add_dataset(page: Page, rows: list[Row], dataset: Dataset | None) -> None:
    """The figures that compare the rows of one dataset."""
    simulated = rows[0].simulated
    one_condition = len({row.condition for row in rows}) == 1
    named = {row.variant if one_condition else row.name: row for row in rows}
    shown = dict(list(named.items())[:: math.ceil(len(rows) / MOST_PANELS)])
    aside = "" if len(shown) == len(rows) else f" {len(shown)} of the {len(rows)} rows are drawn."

    scores = {name: row.class_scores for name, row in shown.items()}
    figure = score_figures.class_scores(scores, simulated)
    page.add_figure("classes", "Scores by class", figure, f"classes.csv has the figures.{aside}")

    matrices = {name: (row.confusion, row.classes) for name, row in shown.items()}
    caption = f"{CONFUSION} Seeds are summed.{aside}"
    page.add_figure("confusion", "Confusion matrices", confusions(matrices, simulated), caption)

    rate = rows[0].settings.false_alarm_rate
    caption = "With 95% intervals over groups. Both are means over the seeds."
    page.add_table("Detection", _detection_table(named, rate), caption)
    figure = score_figures.detection(_pooled_curves(shown), rate, simulated)
    page.add_figure("detection", "", figure, f"{DETECTION} Seeds are pooled.{aside}")

    over_time = {name: row.accuracy_over_time for name, row in shown.items()}
    if any(len(points) > 1 for points in over_time.values()):
        figure = score_figures.over_time(over_time, simulated)
        page.add_figure("time", "Accuracy against time observed", figure, OVER_TIME + aside)

    histories = {name: _epochs(row) for name, row in shown.items()}
    if any(map(len, histories.values())):
        figure = study_figures.curves(histories, simulated)
        caption = f"Means over folds and seeds. {CURVES}{aside}"
        page.add_figure("curves", "Training curves", figure, caption)
    if dataset is not None:
        recognizer = load(rows[0].trained_folder, "cpu")
        add_data_figures(page, dataset, recognizer.spec.window)
        add_model_figures(page, recognizer, dataset)


def _detection_table(rows: dict[str, Row], false_alarm_rate: float) -> Table:
    """Class by class, with the rows in their own order."""
    scores = {
        (label, name): each
        for name, row in rows.items()
        for label, each in row.class_scores.items()
    }
    by_class = {key: scores[key] for key in sorted(scores, key=lambda key: key[0])}
    return detection_table(by_class, ["Class", "Variant"], false_alarm_rate)


def _pooled_curves(rows: dict[str, Row]) -> dict[str, dict[str, Curve]]:
    """By class and then by row, over the predictions of all its seeds."""
    curves: dict[str, dict[str, Curve]] = {}
    for name, row in rows.items():
        pooled = pd.concat(run.predictions for run in row.runs)
        for label, curve in score_figures.curves_by_class(pooled, row.classes).items():
            curves.setdefault(label, {})[name] = curve
    return curves


def _epochs(row: Row) -> pd.DataFrame:
    return pd.concat(Run(folder).history for folder in row.trained_folders)
