import subprocess
import sys

import numpy as np
import pytest
from pytest import approx
from scipy.stats import norm

from spurious import theory


def scores(a, b, alpha, beta=None):
    z, y, attributes = theory.GaussianModel.standard([a, b], alpha, beta).sample(
        600_000, np.random.default_rng(0)
    )
    return *(z * np.sqrt([a, b])).T, y, attributes[:, 1]


@pytest.mark.parametrize(("train", "test"), [(0.9, 0.5), (0.99, 0.1), (0.2, 0.7)])
def test_lemma_3_and_equation_6_match_monte_carlo(train, test):
    s_inv, s_spur, y, attribute = scores(2, 3, test)
    tau = theory.optimal_tau(2, 3, train)
    right, agrees = np.sign(s_inv + tau * s_spur) == y, attribute == y
    assert theory.accuracy(2, 3, train, test) == approx(right.mean(), abs=0.002)
    assert theory.group_accuracies(2, 3, tau) == approx(
        (right[agrees].mean(), right[~agrees].mean()), abs=0.003
    )
    pulls = (y * tau * s_spur)[agrees].mean() / (y * s_inv)[agrees].mean()
    assert theory.instability(2, 3, train) == approx(pulls, rel=0.01)


@pytest.mark.parametrize(
    ("a", "b", "train", "test"),
    [(4, 4, 0.9, 0.5), (2, 3, 0.1, 0.8), (1, 20, 0.98, 0.3), (1, 20, 0.999, 0.5)],
)
def test_the_exact_slope_matches_a_finite_difference(a, b, train, test):
    low, high = theory.accuracy(a, b, [train - 1e-6, train + 1e-6], test)
    assert theory.accuracy_slope(a, b, train, test) == approx((high - low) / 2e-6, rel=1e-5)


def test_the_repaired_bound_holds_on_its_whole_domain():
    rng = np.random.default_rng(0)
    a = 10 ** rng.uniform(-3, 3, 40_000)
    b = theory.threshold(a) * 10 ** -rng.exponential(1, len(a))
    (train, other), test = (
        theory.zeta_from_omega(rng.uniform(-6, 6, (2, len(a)))),
        rng.random(len(a)),
    )
    assert (
        np.abs(theory.accuracy_slope(a, b, train, test)) <= theory.slope_bound(a, b, train, test)
    ).all()
    change = theory.accuracy(a, b, train, test) - theory.accuracy(a, b, other, test)
    assert (np.abs(change) <= theory.shift_bound(a, b, train, other, test) + 1e-15).all()
    moved = theory.optimal_tau(a, b, train) - theory.optimal_tau(a, b, other)
    assert (
        moved / (theory.omega_from_zeta(train) - theory.omega_from_zeta(other))
        <= theory.tau_slope_bound(a, b)
    ).all()


def test_theorem_5_holds_up_to_its_limit_and_no_further():
    zeta, a = theory.zeta_from_omega(np.linspace(0.01, 8, 800))[:, None], np.array([0.2, 1, 3, 10])
    for share in (0.1, 0.6, 0.99):
        b = share * theory.threshold(a)
        assert (theory.instability(1.001 * a, b, zeta) < theory.instability(a, b, zeta)).all()
    for share, always in ((0.3, True), (0.99, True), (1.02, False)):
        b = share * theory.monotone_limit(a)
        rises = theory.instability(a, 1.001 * b, zeta) > theory.instability(a, b, zeta)
        assert (rises.all(axis=0) == always).all()


def test_the_bayes_score_is_half_the_log_ratio_of_the_class_densities():
    z1, z2 = np.random.default_rng(0).normal(0, 2, (2, 50))
    positive = norm.pdf(z1, 1) * (0.99 * norm.pdf(z2, 2) + 0.01 * norm.pdf(z2, -2))
    negative = norm.pdf(z1, -1) * (0.4 * norm.pdf(z2, 2) + 0.6 * norm.pdf(z2, -2))
    assert theory.bayes_score(z1, 2 * z2, 0.99, 0.6) == approx(np.log(positive / negative) / 2)


@pytest.mark.parametrize(
    ("a", "b", "train", "test"),
    [
        (1, 10, (0.9, 0.9), (0.5, 0.5)),
        (1, 4, (0.99, 0.6), (0.3, 0.8)),
        (1e-3, 1e4, (0.6, 0.6), (0.9, 0.9)),
    ],
)
def test_bayes_accuracy_matches_monte_carlo(a, b, train, test):
    s_inv, s_spur, y, _ = scores(a, b, *test)
    counted = np.mean(np.sign(theory.bayes_score(s_inv, s_spur, *train)) == y)
    found = theory.bayes_accuracy(a, b, train[0], test[0], beta_train=train[1], beta_test=test[1])
    assert found == approx(counted, abs=0.002)


def test_no_linear_rule_beats_the_bayes_rule_in_training():
    a, b, zeta = np.meshgrid([0.01, 1, 9], [0.1, 4, 200], [0.2, 0.5, 0.9, 0.9999])
    assert (
        theory.bayes_accuracy(a, b, zeta, zeta) >= theory.accuracy(a, b, zeta, zeta) - 1e-9
    ).all()


def test_the_theory_imports_only_numpy_and_scipy():
    code = "import sys, spurious.theory; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"torch", "pandas", "matplotlib", "sklearn", "pydantic", "spurious.data"}
