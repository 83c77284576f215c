import numpy as np
import pytest
from pytest import approx
from scipy.stats import binomtest

from spurious.metrics import exact_interval, group_report, reweighted_accuracy


@pytest.mark.parametrize(("correct", "count"), [(5, 5), (0, 7), (3, 10), (990, 1000)])
def test_intervals_are_the_exact_ones(correct, count):
    assert exact_interval(correct, count) == approx(
        tuple(binomtest(correct, count).proportion_ci())
    )


def test_balanced_and_training_mix_accuracy_have_different_names():
    label, attribute = np.repeat([[0, 0, 1, 1], [0, 1, 0, 1]], 2, axis=1)
    report = group_report(label, [0, 0, 0, 1, 1, 0, 1, 1], attribute)
    assert [group["accuracy"] for group in report["groups"]] == [1, 0.5, 0.5, 1]
    assert (report["accuracy"], report["worst_group_accuracy"]) == (0.75, 0.5)
    assert reweighted_accuracy(report, [95, 5, 5, 95]) == 0.975


def test_an_empty_group_keeps_its_row_and_has_no_accuracy():
    report = group_report([0, 1, 1], [0, 1, 0], [0, 1, 1], labels=(0, 1), attributes=(0, 1))
    assert [group["accuracy"] for group in report["groups"]] == [1, None, None, 0.5]
    assert (report["group_mean_accuracy"], report["worst_group_accuracy"]) == (0.75, 0.5)
