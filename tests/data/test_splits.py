from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toys import toy_recordings

from radarrec import RadarrecError, Recording
from radarrec.config import compose
from radarrec.data.dataset import Dataset, without_duplicates
from radarrec.data.splits import split_dataset
from radarrec.data.windows import Windows


def split_of(recordings, **overrides):
    settings = compose({"data.window": 8, "data.stride": 4, **overrides})
    return split_dataset(Dataset.of(recordings), settings.data, settings.split)


def blank(name, label, group, frames):
    return Recording(name=str(name), label=label, group=group, doppler=np.ones((frames, 2)))


@given(
    st.lists(st.integers(2, 7), min_size=3, max_size=5),
    st.sampled_from([1, 2, 5]),
    st.integers(0, 999),
)
def test_groups_stay_apart_and_classes_stay_in_training(group_counts, folds, seed):
    rng = np.random.default_rng(seed)
    # Group 0 is a capture with two classes.
    recordings = [
        blank((k, g, n), f"c{k}", "shared" if g == 0 and k < 2 else f"{k}-{g}", rng.integers(8, 90))
        for k, count in enumerate(group_counts)
        for g in range(count)
        for n in range(2)
    ]
    split = split_of(recordings, **{"split.folds": folds, "split.seed": seed})
    classes = {item.label for item in recordings}
    for fold in split.folds:
        groups = [set(part.groups) for part in fold.parts().values()]
        assert sum(map(len, groups)) == len(set.union(*groups))
        assert set(fold.train.labels) == classes
        assert set(fold.validation.labels) in (classes, set())
    tested = [(o, s) for f in split.folds for o, s in zip(f.test.owner, f.test.start, strict=True)]
    assert {recordings[owner].label for owner, _ in tested} == classes
    if folds > 1:
        assert len(tested) == len(set(tested)) == len(Windows.cut(recordings, 8, 4))


def test_a_class_with_one_group_is_an_error_with_the_remedy():
    recordings = [replace(r, group="only") if r.label == "boat" else r for r in toy_recordings()]
    with pytest.raises(RadarrecError, match=r"boat has one group.*split\.by=recording"):
        split_of(recordings)
    assert "by recording" in split_of(recordings, **{"split.by": "recording"}).protocol


def test_missing_validation_is_told():
    split = split_of(toy_recordings(groups=2))
    assert not len(split.folds[0].validation)
    assert "cannot spare a group" in split.notes[0]


def test_split_seed_matters_and_window_length_does_not():
    def tested(**overrides):
        return set(split_of(toy_recordings(groups=10), **overrides).folds[0].test.groups)

    assert tested() == tested(**{"data.window": 3}) != tested(**{"split.seed": 0})


def test_leave_one_group_out():
    split = split_of(toy_recordings(groups=3), **{"split.folds": "each"})
    assert [len(set(fold.test.groups)) for fold in split.folds] == [1] * 9


def test_window_split_gives_the_counts_of_table_4():
    totals = {"ship": 246, "speedboat": 231, "heli": 217, "rotor": 250, "bird": 237, "wing": 292}
    recordings = [blank(name, name, None, count + 29) for name, count in totals.items()]
    options = {"split.by": "window", "split.validation": 0, "data.window": 30, "data.stride": 1}
    labels = list(split_of(recordings, **options).folds[0].test.labels)
    assert [labels.count(name) for name in totals] == [49, 46, 43, 50, 48, 59]


def test_class_strides_shape_only_the_training_data():
    plain, dense = (
        split_of(toy_recordings(), **{"data.class_strides": strides}).folds[0]
        for strides in ({}, {"bird": 1})
    )
    assert np.array_equal(plain.test.start, dense.test.start)
    assert sum(dense.train.labels == "bird") == sum(plain.train.labels == "bird") / 5 * 17


def test_a_given_split_is_used_unless_it_leaks():
    recordings = [
        replace(r, split="test" if r.group[-1] == "0" else "train") for r in toy_recordings()
    ]
    assert {group[-1] for group in split_of(recordings).folds[0].test.groups} == {"0"}
    recordings[1].group = recordings[0].group
    with pytest.raises(RadarrecError, match="in both test and train"):
        split_of(recordings)


@given(st.integers(1, 60), st.sets(st.integers(1, 59)), st.integers(1, 9), st.integers(1, 9))
def test_no_window_spans_a_gap_even_with_jitter(frames, gaps, length, stride):
    breaks = tuple(sorted(gap for gap in gaps if gap < frames))
    windows = Windows.cut([replace(blank("a", "a", None, frames), breaks=breaks)], length, stride)
    for start, slack in zip(windows.start, windows.slack, strict=True):
        assert slack >= 0
        assert not any(start < edge < start + slack + length for edge in (*breaks, frames))
    assert bool(len(windows)) == (max(np.diff([0, *breaks, frames])) >= length)


def test_short_recordings_are_reported():
    assert "tiny" in split_of([*toy_recordings(), blank("tiny", "bird", "x", 3)]).notes[0]


def test_duplicates_count_once_and_join_their_groups():
    first, second, *_ = toy_recordings()
    twin = replace(first, name="twin", group=second.group)
    kept = without_duplicates(Dataset([first, second, twin]))
    assert [item.group for item in kept] == [first.group] * 2
    assert "twin" in kept.notes[0]
    with pytest.raises(RadarrecError, match="different labels"):
        without_duplicates(Dataset([first, replace(twin, label="boat")]))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"doppler": [[1.0, np.nan]]}, r"NaN or infinity at index \[0, 1\]"),
        ({"doppler": [[-90.0]]}, "decibels"),
        ({"doppler": [1.0, 2.0]}, r"shape \[2\]"),
        ({"doppler": [["a"]]}, "not numbers"),
        ({"doppler": np.ones((5, 2)), "kinematics": np.ones((4, 3))}, r"shape \[4, 3\]"),
    ],
)
def test_bad_recordings_are_named(fields, message):
    with pytest.raises(RadarrecError, match=f"mine.*{message}"):
        Recording(name="mine", **fields)
