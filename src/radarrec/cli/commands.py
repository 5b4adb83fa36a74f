"""Each command: its settings to a library call, and the result to the terminal."""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import yaml
from pydantic import Field, PositiveInt

from radarrec import api
from radarrec.config import Overrides, compose, parse, parse_sweep
from radarrec.errors import RadarrecError, unknown
from radarrec.files import absolute, numbered_folder, unused
from radarrec.inference.storage import load, model_file
from radarrec.settings import checked

if TYPE_CHECKING:
    from radarrec.studies.engine import StudyResult


def _taken(overrides: Overrides, key: str, example: str) -> str:
    if not overrides.get(key):
        raise RadarrecError(f"This command needs {key}={example}.")
    return overrides.pop(key)


def _refuse_others(overrides: Overrides, allowed: list[str]) -> None:
    for key in overrides.keys() - set(allowed):
        raise unknown("setting", key, allowed)


def _show_study(result: "StudyResult") -> int:
    print(f"{result}\nSaved in {result.path}")
    if result.failures:
        raise RadarrecError(
            f"{len(result.failures)} run(s) failed, and the others are kept. {result.failures[0]}"
        )
    return 0


def run_train(arguments: Namespace) -> int:
    if arguments.cfg:
        print(
            yaml.safe_dump(
                compose(parse(arguments.settings)).model_dump(mode="json"),
                sort_keys=False,
                allow_unicode=True,
            )
        )
        return 0
    if arguments.multirun:
        from radarrec.studies.definition import sweep_study
        from radarrec.studies.engine import run_study

        swept = dict(map(parse_sweep, arguments.settings))
        return _show_study(
            run_study(*sweep_study(swept), {key: values[0] for key, values in swept.items()})
        )
    run = api.train(*arguments.settings)
    print(f"{run}\nSaved in {run.path}")
    return 0


def run_eval(arguments: Namespace) -> None:
    overrides = parse(arguments.settings)
    run = api.evaluate(_taken(overrides, "run", "DIR"), **overrides)
    print(f"{run}\nSaved in {run.path}")


def run_ablate(arguments: Namespace) -> int:
    return _show_study(api.ablate(*arguments.settings))


def run_inspect(arguments: Namespace) -> None:
    overrides = parse(arguments.settings)
    inspection = api.inspect(**overrides)
    out = inspection.settings.out
    if out is None:
        inspection.write(
            out := numbered_folder(absolute("runs") / f"inspect-{inspection.settings.data.name}")
        )
    print(f"{inspection}\nFigures are in {out / 'report.html'}")


def run_predict(arguments: Namespace) -> None:
    from radarrec.inference.predict_files import predict_files

    overrides = parse(arguments.settings)
    run, source = _taken(overrides, "run", "DIR"), absolute(_taken(overrides, "input", "PATH"))
    reading = {key[5:]: overrides.pop(key) for key in list(overrides) if key.startswith("data.")}
    _refuse_others(overrides, ["run", "input", "out", "threshold", "stride", "device"])
    stride = checked(PositiveInt | None, overrides.get("stride"), "stride")
    threshold = checked(
        Annotated[float, Field(ge=0, le=1)], overrides.get("threshold", 0), "threshold"
    )
    out = Path(overrides["out"]) if overrides.get("out") else None
    print(
        predict_files(
            load(run, overrides.get("device", "auto")), source, reading, stride, threshold, out
        )
    )


def run_simulate(arguments: Namespace) -> None:
    from radarrec.reports.simulation import write_simulation

    overrides = parse(arguments.settings)
    out = unused(_taken(overrides, "out", "DIR"))
    if "seed" in overrides:
        overrides.setdefault("data.seed", overrides.pop("seed"))
    _refuse_others(
        overrides, ["data", "out", *(key for key in overrides if key.startswith("data."))]
    )
    count, reader = write_simulation(compose(overrides).data, out)
    print(
        f"Wrote {count} simulated recordings and examples.png in {out}\nRead them with "
        f"data={reader} and that data.root."
    )


def run_export(arguments: Namespace) -> None:
    overrides = parse(arguments.settings)
    run = _taken(overrides, "run", "DIR")
    _refuse_others(overrides, ["run", "out"])
    path = load(run, "cpu").export(
        unused(overrides.get("out") or model_file(run).with_suffix(".onnx"))
    )
    print(f"Wrote {path}, which agrees with PyTorch.")
