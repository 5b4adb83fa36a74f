"""A study's summary in words and tables."""

import re
from dataclasses import dataclass
from typing import Any

from radarrec.reports.tables import Table, markdown_text, percent, span
from radarrec.studies.definition import Study
from radarrec.studies.summary import Row


@dataclass(frozen=True)
class StudyText:
    study: Study
    rows: list[Row]
    problems: list[str]

    @property
    def title(self) -> str:
        datasets = dict.fromkeys(row.settings.data.name for row in self.rows)
        return f"{self.study.title or self.study.name}, on {', '.join(datasets)}"

    @property
    def simulated(self) -> bool:
        return any(row.simulated for row in self.rows)

    def table(self) -> Table:
        return Table.of(
            [self._cells(row.values) for row in self.rows], labels=1 + bool(self.rows[0].condition)
        )

    def _cells(self, values: dict[str, Any]) -> dict[str, str]:
        def number(key: str, style: str, scale: float = 1) -> str:
            return "" if values.get(key) is None else f"{values[key] * scale:{style}}"

        def interval(key: str, sign: str = "") -> str:
            ends = [values.get(f"{key}_{end}") for end in ("low", "high")]
            return "" if None in ends else span([float(end or 0) for end in ends], sign)

        several, ranked = values["seeds"] > 1, self.study.rank_by_validation
        p_value = values.get("p_holm")
        return {
            "Condition": values["condition"],
            "Variant": values["variant"],
            "Seeds": str(values["seeds"]) * (len({len(row.runs) for row in self.rows}) > 1),
            "Validation %": percent(values["validation_accuracy"], 2) * ranked,
            "Accuracy %": percent(values["accuracy"], 2),
            "95% interval": interval("accuracy"),
            "Set apart %": percent(values["apart_accuracy"], 2),
            "SD": percent(values["deviation"], 2),
            "Min": percent(values["minimum"]) * several,
            "Max": percent(values["maximum"]) * several,
            "Macro F1 %": percent(values["macro_f1"]),
            "Difference": number("difference", "+.2f", 100),
            "Its interval": interval("difference", "+"),
            "p (Holm)": "<0.001"
            if p_value is not None and p_value < 0.001
            else number("p_holm", ".3f"),
            "Lag s": number("lag_s", ".3g"),
            "Params M": number("parameters", ".2f", 1e-6)
            * ("speed" in self.study.show and values["parameters"] > 0),
            "Latency ms": number("latency_ms", ".2f"),
            "Windows/s": number("windows_per_s", ",.0f"),
            "Runtime": values.get("runtime", ""),
            "Paper %": percent(values["paper_accuracy"], 2),
        }

    def class_table(self) -> Table:
        """Precision, recall and F1 of each class."""
        return Table.of(
            [
                {"Variant": row.name}
                | {
                    name: " / ".join(percent(s[key]) for key in ("precision", "recall", "f1"))
                    for name, s in row.class_scores.items()
                }
                for row in self.rows
            ]
        )

    def lines(self) -> list[str]:
        """What a reader needs in order to read the table rightly."""
        protocols: dict[str, list[Row]] = {}
        for row in self.rows:
            # The condition's name gives the noise level, so it need not part the protocols.
            protocol = (
                re.sub(r" at \S+ dB", "", row.values["protocol"])
                if row.condition
                else row.values["protocol"]
            )
            protocols.setdefault(protocol, []).append(row)
        whose = {p: self._naming(rows) for p, rows in protocols.items()}
        seeds = " or ".join(map(str, sorted({row.values["seeds"] for row in self.rows})))
        epochs = " or ".join(map(str, sorted({row.settings.trainer.epochs for row in self.rows})))
        lines = [
            *self.study.notes,
            *(f"Protocol{whose[protocol]}: {protocol}." for protocol in protocols),
        ]
        lines.append(
            f"Means of {seeds} seed(s), at {epochs} epochs. "
            "Intervals resample groups; SD, Min and Max are over seeds."
        )
        if compared := [row.values for row in self.rows if "p" in row.values]:
            lines.append(
                f"Differences are in points from {compared[0]['reference']}. "
                "p is from a paired permutation test "
                f"over groups, corrected for {len(compared)} comparison(s)."
            )
        if self.study.rank_by_validation:
            ranked = all(row.values["validation_accuracy"] is not None for row in self.rows)
            lines.append(
                "Ranked by validation accuracy. To choose by test accuracy would make it "
                "optimistic."
                if ranked
                else "Runs without validation data cannot be ranked, and come last."
            )
        if self.study.paper and any(row.values["paper_accuracy"] for row in self.rows):
            lines.append(f"Paper: {self.study.paper.source}.")
        notes = dict.fromkeys(note for row in self.rows for note in row.runs[0].metrics["notes"])
        return [*lines, *notes, *self.problems]

    def _naming(self, rows: list[Row]) -> str:
        """Some of the rows, by their variants or conditions if those pick out just them."""
        if len(rows) == len(self.rows):
            return ""
        for axis in ("variant", "condition", "name"):
            names = dict.fromkeys(getattr(row, axis) for row in rows)
            if sum(getattr(row, axis) in names for row in self.rows) == len(rows):
                break
        return f" of {', '.join(names)}"

    def markdown(self) -> str:
        lines = [markdown_text(line) for line in (self.title, *self.lines())]
        return "\n\n".join([f"# {lines[0]}", self.table().markdown(), *lines[1:]]) + "\n"

    def latex(self) -> str:
        comments = [
            f"% {' '.join(line.split())}"
            for line in (self.title, *self.lines(), "Needs the booktabs package.")
        ]
        return "\n".join([*comments, self.table().latex(), ""])

    def __str__(self) -> str:
        return "\n".join([self.title, "", self.table().text(), "", *self.lines()])
