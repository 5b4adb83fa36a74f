"""Running a study: what is finished is kept, and the rest goes to workers."""

import logging
from concurrent.futures import as_completed
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from tqdm.auto import tqdm

from radarrec.config import Overrides
from radarrec.data.dataset import Dataset
from radarrec.errors import RadarrecError, one_line
from radarrec.files import (
    STUDY_FILE,
    absolute,
    digest,
    locked,
    unused,
    write_csv,
    write_json,
    write_text,
)
from radarrec.inference.devices import pick_device
from radarrec.reports.study_text import StudyText
from radarrec.settings import checked
from radarrec.studies.definition import Study, expand
from radarrec.studies.jobs import Job, Problem, data_key, plan_jobs
from radarrec.studies.launchers import Launcher
from radarrec.studies.summary import Row, results_table, summarise
from radarrec.studies.timing import measure_speed
from radarrec.training.plan import Plan, training_data
from radarrec.training.run import Run

STUDIES = Path("studies")
log = logging.getLogger(__name__)


@dataclass(repr=False)
class StudyResult:
    path: Path
    summary: pd.DataFrame
    results: pd.DataFrame
    failures: list[str]
    text: StudyText

    def __repr__(self) -> str:
        return str(self.text)

    def _repr_html_(self) -> str:
        return self.text.table().html() + "".join(
            f"<p>{escape(line)}</p>" for line in self.text.lines()
        )


def run_study(
    study: Study, overrides: Overrides, control: Overrides, recordings: Dataset | None = None
) -> StudyResult:
    """`overrides` are settings of the runs, and `control` says where and how the study runs."""
    extras = {
        key.removeprefix("launcher."): overrides.pop(key)
        for key in list(overrides)
        if key.startswith("launcher.")
    }
    choice = {"name": control.get("launcher", "local"), "workers": control.get("workers")}
    launcher = checked(Launcher, choice | extras, "launcher")
    cells = expand(study, overrides)
    first = cells[0].settings
    asked = {"study": study.model_dump(mode="json"), "overrides": overrides}
    key = digest(
        [
            overrides,
            study.rank_by_validation and study.variants,
            recordings and recordings.fingerprint,
        ]
    )
    out = absolute(control.get("out") or STUDIES / f"{study.name}-{first.data.name}-{key[:6]}")
    if not (out / STUDY_FILE).exists():
        unused(out)
    if launcher.name == "local":
        pick_device(first.device)
    report = checked(Literal["none", "basic", "full"], control.get("report", "full"), "report")
    progress = checked(bool, control.get("progress", True), "progress")
    datasets: dict[str, Dataset] = {}
    for cell in cells:
        if (key := data_key(cell.settings)) not in datasets:
            datasets[key] = recordings or training_data(cell.settings)
    Plan.make(first, datasets[data_key(first)])  # a mistake that all runs share is told once

    write_json(out / STUDY_FILE, asked)
    with locked(out):
        jobs, places = plan_jobs(cells, datasets, recordings, out)
        problems = _execute(jobs, launcher, out, progress)
        finished, failures, skips = [], [], []
        for cell, (job, folder) in zip(cells, places, strict=True):
            problem = problems.get(job.folder)
            if problem is None:
                finished.append((cell, Run(folder)))
            elif problem.skipped:
                skips.append(f"Skipped {cell.variant}: {problem.message}")
            else:
                failures.append(f"{cell} failed: {problem.message}")
        if not finished:
            raise RadarrecError(f"No run finished. {(failures or skips)[0]}")
        rows = summarise(study, finished)
        for row in rows:
            row.values |= _extras(study, row, datasets[data_key(row.settings)])
        text = StudyText(study, rows, [*dict.fromkeys(skips), *failures])
        result = StudyResult(
            out, pd.DataFrame(row.values for row in rows), results_table(finished), failures, text
        )
        _write(result, rows, datasets[data_key(rows[0].settings)], report)
    return result


def _execute(jobs: list[Job], launcher: Launcher, out: Path, progress: bool) -> dict[Path, Problem]:
    waiting, problems = [job for job in jobs if not job.finished], {}
    log.info(
        "%d run(s) to do in %s, and %d already finished",
        len(waiting),
        out,
        len(jobs) - len(waiting),
    )
    if not waiting:
        return {}
    with launcher.started(len(jobs), jobs[0].settings.device, out) as submit:
        futures = {submit(job): job for job in waiting}
        for future in tqdm(
            as_completed(futures), total=len(futures), unit="run", smoothing=0, disable=not progress
        ):
            error = future.exception()
            problem = (
                Problem(f"Its worker died: {one_line(error)[:200]}") if error else future.result()
            )
            if problem:
                problems[futures[future].folder] = problem
    return problems


def _extras(study: Study, row: Row, dataset: Dataset) -> dict[str, Any]:
    extras: dict[str, Any] = {}
    if "speed" in study.show:  # the workers have gone, so nothing else of ours is running
        extras |= measure_speed(trained_folder(row), dataset, row.settings.device)
    if "lag" in study.show and (period := dataset[0].frame_period_s):
        extras["lag_s"] = row.settings.data.window * period
    return extras


def trained_folder(row: Row) -> Path:
    """Where the first seed's model is. A result in noise lies inside its clean run."""
    path = row.runs[0].path
    return path if path.parent.name == "runs" else path.parent


def _write(result: StudyResult, rows: list[Row], dataset: Dataset, report: str) -> None:
    out, text = result.path, result.text
    write_csv(out / "results.csv", result.results)
    write_csv(out / "summary.csv", result.summary)
    write_csv(
        out / "classes.csv",
        pd.DataFrame(
            {"variant": row.variant, "condition": row.condition, "class": name, **scores}
            for row in rows
            for name, scores in row.class_scores.items()
        ),
    )
    write_text(out / "summary.md", text.markdown())
    write_text(out / "summary.tex", text.latex())
    for stale in (out / "report.html", *out.glob("figures/*.p[nd][gf]")):
        stale.unlink(missing_ok=True)
    if report != "none":
        from radarrec.reports.study_report import write_study_report

        write_study_report(
            out, text, Run(trained_folder(rows[0])), dataset if report == "full" else None
        )
