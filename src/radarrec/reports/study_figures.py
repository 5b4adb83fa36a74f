"""Figures that compare a study's variants."""

from collections.abc import Callable, Mapping
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

from radarrec.data.splits import PARTS
from radarrec.reports.style import (
    COLOURS,
    NotebookFigure,
    colour_of,
    legend,
    legible,
    look_of,
    panels,
    styled,
)
from radarrec.studies.summary import Row
from radarrec.studies.text import SIGNIFICANT
from radarrec.training.run_text import SCORES


def _estimates(rows: list[Row], key: str) -> np.ndarray:
    """The value and the ends of its interval, in percent: [3, rows]."""
    keys = (key, f"{key}_low", f"{key}_high")
    return 100 * np.array([[row.values[each] for row in rows] for each in keys], float)


def _line_for_each(rows: list[Row]) -> tuple[NotebookFigure, Any]:
    """Where only some rows are of simulated data, they say so and the figure does not."""
    all_simulated = all(row.simulated for row in rows)
    figure, (axis,) = panels(1, 1, (8, 0.9 + 0.32 * len(rows)), all_simulated)
    names = [
        f"{row.name} (simulated)" if row.simulated and not all_simulated else row.name
        for row in rows
    ]
    axis.set_yticks(range(len(rows)), legible(names))
    return figure, axis


@styled
def accuracies(rows: list[Row]) -> NotebookFigure:
    figure, axis = _line_for_each(rows)
    mean, low, high = _estimates(rows, "accuracy")
    places = np.arange(len(rows))
    interval = axis.hlines(places, low, high, color=COLOURS[0])
    for place, row in zip(places, rows, strict=True):
        seeds = axis.scatter(
            100 * row.accuracies, [place + 0.22] * len(row.runs), marker="|", color=COLOURS[1]
        )
    (middle,) = axis.plot(mean, places, "o", color=COLOURS[0])
    axis.set(xlabel="Accuracy (%)", ylim=(len(rows) - 0.4, -0.6))
    legend(figure, [middle, interval, seeds], ["mean", "95% interval", "one seed"])
    return figure


@styled
def differences(rows: list[Row]) -> NotebookFigure:
    figure, axis = _line_for_each(rows)
    mean, low, high = _estimates(rows, "difference")
    places = np.arange(len(rows))
    clear = np.array([row.values["p_holm"] < SIGNIFICANT for row in rows])
    axis.axvline(0, color="0.6", linewidth=0.8)
    interval = axis.hlines(places, low, high, color=COLOURS[0])
    (filled,) = axis.plot(mean[clear], places[clear], "o", color=COLOURS[0])
    (hollow,) = axis.plot(
        mean[~clear], places[~clear], "o", color=COLOURS[0], markerfacecolor="white"
    )
    reference = legible([rows[0].values["reference"]])[0]
    axis.set(xlabel=f"Accuracy minus that of {reference} (points)", ylim=(len(rows) - 0.4, -0.6))
    names = [f"corrected p < {SIGNIFICANT}", "not shown to differ", "95% interval"]
    legend(figure, [filled, hollow, interval], names)
    return figure


def _accuracy_along(
    rows: list[Row], place: Callable[[Row], Any], title: str, simulated: bool
) -> NotebookFigure:
    figure, (axis,) = panels(1, 1, (6.8, 3.4), simulated)
    variants, lines = list(dict.fromkeys(row.variant for row in rows)), []
    for index, variant in enumerate(variants):
        own = sorted((row for row in rows if row.variant == variant), key=place)
        places, (mean, low, high) = list(map(place, own)), _estimates(own, "accuracy")
        axis.fill_between(places, low, high, color=colour_of(index), alpha=0.15, linewidth=0)
        lines += axis.plot(places, mean, **look_of(index))
    axis.set(xlabel=title, ylabel="Accuracy (%), with 95% interval")
    legend(figure, lines, variants)
    return figure


@styled
def against_snr(rows: list[Row], simulated: bool) -> NotebookFigure:
    return _accuracy_along(rows, attrgetter("settings.noise.snr_db"), "SNR (dB)", simulated)


@styled
def learning_curve(rows: list[Row], simulated: bool) -> NotebookFigure:
    def windows(row: Row) -> float:
        return row.runs[0].metrics["windows"]["train"] / len(row.runs[0].metrics["folds"])

    return _accuracy_along(rows, windows, "Training windows in a fold", simulated)


@styled
def classes_against_snr(rows: list[Row], simulated: bool) -> NotebookFigure:
    """Each score of each class, for the rows of one variant."""
    rows = sorted(rows, key=attrgetter("settings.noise.snr_db"))
    snr_db, scores = [row.settings.noise.snr_db for row in rows], [row.class_scores for row in rows]
    figure, axes = panels(len(SCORES), 2, (4.2, 2.6), simulated, sharex=True, sharey=True)
    for axis, (key, title) in zip(axes, SCORES.items(), strict=True):
        lines = []
        for index, name in enumerate(rows[0].classes):
            values = [100 * each[name][key] for each in scores]
            lines += axis.plot(snr_db, values, markersize=4, **look_of(index))
        axis.set(xlabel="SNR (dB)", ylabel=f"{title} (%)")
    legend(figure, lines, rows[0].classes)
    return figure


@styled
def curves(histories: Mapping[str, pd.DataFrame], simulated: bool) -> NotebookFigure:
    """Loss and accuracy over the epochs. Rows that have none keep their turn at a colour."""
    columns = [
        (part, measure)
        for part in PARTS
        for measure in ("loss", "accuracy")
        if any(f"{part}_{measure}" in history for history in histories.values())
    ]
    figure, axes = panels(len(columns), 2, (4.4, 2.6), simulated)
    lines = {}
    for axis, (part, measure) in zip(axes, columns, strict=True):
        for index, (name, history) in enumerate(histories.items()):
            if f"{part}_{measure}" in history:
                mean = history.groupby("epoch")[f"{part}_{measure}"].mean()
                look = look_of(index) | {"marker": "o" if len(mean) == 1 else ""}
                (lines[name],) = axis.plot(mean if measure == "loss" else 100 * mean, **look)
        unit = "loss" if measure == "loss" else "accuracy (%)"
        axis.set(xlabel="Epoch", ylabel=f"{part.capitalize()} {unit}")
        axis.xaxis.get_major_locator().set_params(integer=True)
    legend(figure, list(lines.values()), list(lines))
    return figure


@styled
def seed_histogram(rows: list[Row], simulated: bool) -> NotebookFigure:
    figure, axes = panels(len(rows), 3, (4.5, 2.8), simulated)
    for axis, row, name in zip(axes, rows, legible([row.name for row in rows]), strict=True):
        axis.hist(100 * row.accuracies, bins="auto", color=COLOURS[0], edgecolor="white")
        axis.set(title=name, xlabel="Accuracy (%)", ylabel="Seeds")
        axis.yaxis.get_major_locator().set_params(integer=True)
    return figure
