import numpy as np
import pandas as pd
import pytest
import scipy.stats

from radarrec.studies.statistics import holm, paired_difference


def counts(correct, windows=50):
    return pd.DataFrame({"correct": correct, "windows": windows})


@pytest.mark.parametrize("groups", [9, 16])
def test_the_p_value_equals_scipys_paired_permutation_test(groups):
    first, second = np.random.default_rng(groups).integers(30, 50, (2, groups)) - [[0], [3]]
    expected = scipy.stats.permutation_test(
        (first, second),
        lambda a, b, axis: (a - b).mean(axis),
        permutation_type="samples",
        n_resamples=np.inf,
    )
    difference, (low, high), p_value = paired_difference(counts(first), counts(second))
    assert low < difference == pytest.approx(expected.statistic / 50) and difference < high
    assert p_value == pytest.approx(expected.pvalue, abs=0.01)


def test_many_windows_from_one_group_prove_nothing():
    reference = counts([10_000] * 12, 10_000)
    assert paired_difference(counts([0] + [10_000] * 11, 10_000), reference)[2] == 1


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.6]) == pytest.approx([0.04, 0.09, 0.09, 0.6])
