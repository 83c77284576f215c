import numpy as np
import pytest
from pytest import approx

from spurious import theory
from support import exact


def random_cases(count):
    rng = np.random.default_rng(0)
    a, b = 10 ** rng.uniform(-3, 4, (2, count))
    tail = 10 ** rng.uniform(-12, -0.31, count)
    return a, b, np.where(rng.random(count) < 0.3, tail, 1 - tail)


def cases_with_three_roots(count):
    a, b, _ = random_cases(40 * count)
    top, bottom = theory.folds(a, b)
    omega = bottom.omega + np.random.default_rng(1).uniform(0.01, 0.99, len(a)) * (
        top.omega - bottom.omega
    )
    keep = np.flatnonzero(omega < 13.8)[:count]
    assert len(keep) == count
    return a[keep], b[keep], theory.zeta_from_omega(omega[keep])


def corners():
    ratios = [1e-12, 0.5 - 1e-12, 0.5 + 1e-9, 0.9, 1 - 1e-12]
    return [x.ravel() for x in np.meshgrid([1e-3, 1, 1e4], [1e-3, 1, 1e4], ratios)]


@pytest.mark.parametrize("cases", [random_cases(150), cases_with_three_roots(80), corners()])
def test_optimum_matches_60_digit_arithmetic(cases):
    expected = [float(exact.optimum(*case)) for case in zip(*cases, strict=True)]
    np.testing.assert_allclose(theory.optimal_tau(*cases), expected, rtol=1e-9)


def test_all_three_roots_match_60_digit_arithmetic():
    cases = cases_with_three_roots(40)
    expected = [
        list(map(float, exact.stationary_points(*case))) for case in zip(*cases, strict=True)
    ]
    found = theory.stationary_taus(*cases)
    np.testing.assert_allclose(found.tau, expected, rtol=1e-9)
    np.testing.assert_array_equal(
        found.tau[found.kind == "global maximum"], theory.optimal_tau(*cases)
    )


def test_no_rule_on_a_grid_beats_the_optimum():
    rng = np.random.default_rng(2)
    a, b, zeta = (
        10 ** rng.uniform(-1.5, 1, 300),
        10 ** rng.uniform(-1, 2, 300),
        rng.uniform(0.001, 0.999, 300),
    )
    on_grid = theory.rule_accuracy(a, b, np.linspace(-3, 3, 3001)[:, None], zeta).max(axis=0)
    assert (theory.accuracy(a, b, zeta, zeta) >= on_grid - 1e-14).all()


@pytest.mark.parametrize(("zeta", "sign"), [(0.992, 1), (0.008, -1), (0.9929, 1)])
def test_kinds_agree_with_the_accuracy_around_each_root(zeta, sign):
    tau, kind = theory.stationary_taus(1, 20, zeta)
    left, centre, right = (
        theory.rule_accuracy(1, 20, tau + step, zeta) for step in (-1e-3, 0, 1e-3)
    )
    assert (np.sign(tau) == sign).all()
    assert ((centre > left) & (centre > right)).tolist() == ["maximum" in k for k in kind]
    assert kind[centre.argmax()] == "global maximum"


def test_a_single_root_leaves_two_slots_empty():
    tau, kind = theory.stationary_taus([2, 1], [3, 20], [0.9, 0.999])
    assert np.isnan(tau[:, 1:]).all()
    assert kind.tolist() == [["global maximum", "", ""]] * 2


def test_broadcasting_and_scalars():
    assert theory.optimal_tau([[1], [2]], [3, 4, 50], 0.9).shape == (2, 3)
    assert theory.optimal_tau([], 3, 0.9).shape == (0,)
    assert isinstance(theory.accuracy(2, 3, 0.9), float)
    assert theory.optimal_tau(2, 3, 0.5) == 0


def test_omega_carries_a_minority_share_that_zeta_cannot():
    omega = theory.omega_from_minority(1e-30)
    assert theory.optimal_tau(100, 100, omega=omega) == approx(
        -float(exact.optimum(100, 100, 1e-30)), rel=1e-9
    )


def test_threshold_is_where_the_curve_first_runs_backward():
    tau = np.linspace(0, 0.9999, 200_001)
    for a in (0.01, 1, 30):
        below, above = (
            theory.stationary_omega(a, f * theory.threshold(a), tau) for f in (0.999, 1.001)
        )
        assert np.diff(below).min() > 0 > np.diff(above).min()


def test_folds_are_the_turning_points_and_the_jump_is_where_brute_force_switches():
    tau = np.linspace(0, 0.9999, 400_001)
    for a, b in [(0.1, 20), (1, 20), (0.5, 12)]:
        rises = np.diff(theory.stationary_omega(a, b, tau)) > 0
        assert tau[1:-1][rises[1:] != rises[:-1]] == approx(
            [f.tau for f in theory.folds(a, b)], abs=1e-5
        )
        jump = theory.jump(a, b)
        best = [tau[theory.rule_accuracy(a, b, tau, jump.zeta + d).argmax()] for d in (-1e-7, 1e-7)]
        assert best == approx([jump.tau_before, jump.tau_after], abs=1e-3)


def test_below_the_threshold_there_is_no_fold_or_jump():
    assert np.isnan([*theory.jump(1, 5), *theory.folds(20, 1)[0]]).all()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: theory.optimal_tau(0, 1, 0.9), "m_inv"),
        (lambda: theory.optimal_tau(1, [1, -2], 0.9), "m_spur.*-2"),
        (lambda: theory.optimal_tau(1, np.inf, 0.9), "m_spur"),
        (lambda: theory.optimal_tau(1, 1, 1), "zeta must be strictly between 0 and 1"),
        (lambda: theory.optimal_tau(1, 1, np.nan), "zeta"),
        (lambda: theory.optimal_tau(1, 1, "0,9"), "must be a number"),
        (lambda: theory.optimal_tau(1, 1), "either zeta or omega"),
        (lambda: theory.accuracy(1, 1, 0.9, 50), "zeta_test"),
        (lambda: theory.slope_bound(1, 20, 0.9), "threshold"),
    ],
)
def test_values_outside_the_domain_are_refused(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
