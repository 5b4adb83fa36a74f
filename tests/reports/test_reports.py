from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from toys import QUICK, toy_recordings

import radarrec
from radarrec.data.dataset import Dataset
from radarrec.data.doppler_peak import describe_peak
from radarrec.data.shortcuts import shortcuts
from radarrec.reports import study_figures
from radarrec.reports.style import colour_of


@pytest.mark.filterwarnings("error:Glyph")
def test_class_names_stay_text_and_legible():
    recordings = toy_recordings(classes=("<script>", "=1+1", "无人机", r"$\bad_$"), bins=30)
    run = radarrec.train(*QUICK, "trainer.epochs=1", data=recordings, report="full")
    page = (run.path / "report.html").read_text(encoding="utf-8")
    assert "<script>" not in page + run._repr_html_() + Dataset(recordings)._repr_html_()
    assert "&lt;script&gt;" in page and "#4 is 无人机" in page
    for name in ("predictions.csv", "split.csv"):
        cells = (run.path / name).read_text(encoding="utf-8").replace("\n", ",").split(",")
        assert "'=1+1" in cells and not any(cell.startswith("=") for cell in cells)
    assert all(
        thing.plot()._repr_png_().startswith(b"\x89PNG")
        for thing in (run, recordings[0], Dataset(recordings))
    )


def test_shortcuts_are_found_and_innocent_traits_are_not():
    rng, recordings = np.random.default_rng(0), toy_recordings(groups=10, classes=("a", "b"))
    innocent = [
        replace(
            r,
            doppler=r.doppler * rng.uniform(1, 99),
            facts={"capture date": i % 3, "sample rate (Hz)": 8000.0},
        )
        for i, r in enumerate(recordings)
    ]
    assert shortcuts(Dataset(innocent)) == []
    for item in innocent:
        item.facts["sample rate (Hz)"] *= 1 + (item.label == "a")
        item.kinematics[:, 0] += 5 * (item.label == "a")
    assert "scaling.kinematics=course" in shortcuts(Dataset(innocent))[1]
    assert [line.partition(" alone")[0] for line in shortcuts(Dataset(innocent))] == [
        "The sample rate (Hz)",
        "The position",
    ]


def test_how_the_peak_follows_the_speed():
    speed = np.random.default_rng(0).uniform(-20, 20, 500)
    assert "at -0.25 m/s a bin" in describe_peak(speed, -4 * speed)
    assert "stays in the middle" in describe_peak(speed, 0 * speed)
    assert "does not follow" in describe_peak(speed, 4 * speed[::-1])


def test_inspect_tells_what_would_be_dropped_or_stop_training():
    recordings = toy_recordings()
    short = replace(
        recordings[1],
        name="short",
        doppler=np.ones((3, 30)),
        kinematics=None,
        columns=(),
        time_s=None,
    )
    text = repr(
        radarrec.inspect(
            "data.window=8",
            data=[*recordings, replace(recordings[0], name="twin"), short],
            out="seen",
        )
    )
    assert all(
        words in text
        for words in ("duplicate recording(s): twin", "unbroken frames: short", "would stop")
    )


def test_inspect_tells_of_a_final_fit():
    inspection = radarrec.inspect("data.window=8", "split.test=0", data=toy_recordings())
    assert "Training would be a final fit, with no test set." in inspection.notes


@pytest.mark.parametrize(
    ("label", "title"), [("drone #12", "drone #12"), ("无人机", ""), (None, "")]
)
def test_a_recording_is_titled_with_its_label_if_the_font_has_it(label, title):
    assert replace(toy_recordings()[0], label=label).plot().axes[0].get_title() == title


def test_a_variant_keeps_its_colour_beside_one_without_epochs():
    history = pd.DataFrame({"epoch": [1, 2], "train_loss": [1, 0.5], "train_accuracy": [0.5, 1]})
    figure = study_figures.curves({"rocket": pd.DataFrame(), "network": history}, simulated=False)
    assert [line.get_color() for line in figure.axes[0].lines] == [colour_of(1)]
