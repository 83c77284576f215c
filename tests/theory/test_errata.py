"""Each of the book's errata: the printed form fails, and the corrected one holds."""

import numpy as np
from pytest import approx
from scipy.optimize import brentq, minimize
from scipy.special import erf, expit

from spurious import forecast, theory


def brute_force(a, b, zeta):
    tau = np.linspace(-1, 1, 200_001)
    return tau[theory.rule_accuracy(a, b, tau, zeta).argmax()]


def printed_ratio(a, b, tau):
    return expit(2 * (np.arctanh(tau) + a * b / (a + b * tau**2)))


def test_lemma_2_needs_the_sign():
    def residual(tau, minority_sign):
        margins = np.array([2 + 3 * tau, 2 + minority_sign * 3 * tau])
        major, minor = [0.9, 0.1] * np.exp(-(margins**2) / (2 * (2 + 3 * tau**2)))
        return (major - minor) / (major + minor) - tau

    assert brentq(residual, 0, 1, args=0) == approx(0.41832, abs=1e-5)
    assert brentq(residual, 0, 1, args=-1) == approx(brute_force(2, 3, 0.9), abs=1e-5)
    assert theory.optimal_tau(2, 3, 0.9) == approx(0.29876, abs=1e-5)


def test_the_optimal_linear_rule_is_not_bayes_optimal():
    assert theory.accuracy(1, 10, 0.9, [0.9, 0.5]) == approx([0.92495, 0.71794], abs=1e-5)
    assert theory.bayes_accuracy(1, 10, 0.9, [0.9, 0.5]) == approx([0.92971, 0.72176], abs=1e-5)
    assert theory.bayes_accuracy(4, 4, 0.999, [0.999, 0.5]) == approx([0.99731, 0.84783], abs=1e-5)


def test_a_bias_helps_when_the_class_ratios_differ():
    model = theory.GaussianModel.standard([1, 4], 0.99, 0.6)
    with_bias = -minimize(lambda p: -model.accuracy([1, p[0]], p[1]), [0.3, 0]).fun
    assert [model.accuracy(model.optimal_weights()), with_bias] == approx(
        [0.87828, 0.88550], abs=1e-5
    )


def test_several_features_cannot_be_solved_one_at_a_time():
    model = theory.GaussianModel.standard([1, 4, 4], 0.9)
    joint, alone = model.optimal_coefficients(), theory.optimal_tau(1, 4, 0.9)
    assert [*joint[1:], alone] == approx([0.22584, 0.22584, 0.26486], abs=1e-5)
    assert model.accuracy(model.weights(joint)) > model.accuracy(model.weights([1, alone, alone]))


def test_corollary_2_3_1_lost_a_factor():
    a = np.array([0.01, 0.1, 1, 3])
    b, cusp = theory.threshold(a), theory.cusp(a)
    assert printed_ratio(a, b, cusp.tau) == approx([0.98444, 0.99029, 0.99931, 0.99999], abs=1e-5)
    assert cusp.zeta == approx([0.59093, 0.76383, 0.98213, 0.99960], abs=1e-5)
    low, high = (theory.stationary_omega(a, b, cusp.tau + step) for step in (-1e-6, 1e-6))
    assert (high - low) / 2e-6 == approx(0, abs=1e-6)
    assert theory.cusp(1e-12).zeta == approx(0.5, abs=1e-5)
    assert (np.diff(theory.cusp(np.geomspace(1e-6, 1e3, 200)).omega) > 0).all()


def test_corollary_2_3_2_has_another_window_and_one_optimum():
    first, second = theory.folds(1, 20)
    assert [second.zeta, first.zeta] == approx([0.986631, 0.993005], abs=1e-6)
    assert printed_ratio(1, 20, second.tau) == approx(0.997149, abs=1e-6)
    tau = theory.stationary_taus(1, 20, 0.992).tau
    assert theory.rule_accuracy(1, 20, tau, 0.992) == approx(
        [0.9920054, 0.9919967, 0.9919979], abs=1e-7
    )
    assert brute_force(1, 20, 0.992) == approx(tau[0], abs=1e-4)
    assert theory.jump([1, 0.1, 3], [20, 20, 30]).zeta == approx(
        [0.9926347, 0.8242477, 0.9999590], abs=1e-7
    )


def test_theorem_4s_printed_constant_can_be_negative():
    a, b = 20, 1
    assert 16 * (a + b) ** 3 * (a + 1) / (27 * a**2 * b * (8 * (a + b) - (a - b) ** 2)) == approx(
        -1.493, abs=1e-3
    )
    change = theory.accuracy(a, b, 0.9) - theory.accuracy(a, b, 0.99)
    assert change == approx(3.04e-6, rel=0.01)
    assert change < theory.shift_bound(a, b, 0.9, 0.99)


def test_equations_47_49_and_57():
    assert theory.optimal_tau(2, 3, omega=1e-8) / 1e-8 == approx(1 / (1 + 3))  # not 1 / (1 + 3²)
    tau, omega = theory.optimal_tau(2, 3, 0.9), theory.omega_from_zeta(0.9)
    assert np.cosh(omega - 6 * tau / (2 + 3 * tau**2)) ** -2 == approx(1 - tau**2)
    assert np.cosh(omega - 6 / (2 + 3 * tau**2)) ** -2 != approx(1 - tau**2, abs=0.1)
    slope_of_r = 2 * np.subtract(*theory.group_accuracies(1, 1, 1e-7)) / 1e-7
    assert slope_of_r == approx(0.9679, abs=1e-4)
    assert slope_of_r > np.sqrt(2 / np.pi)


def test_the_slope_stays_finite_while_the_bound_diverges():
    zeta = np.array([1 - 1e-8, 1 - 1e-10])
    assert np.divide(*theory.accuracy_slope(2, 3, zeta)) == approx(1, rel=1e-4)
    assert np.divide(*theory.slope_bound(2, 3, zeta)) == approx(0.01, rel=1e-4)


def test_corollary_4_1_in_the_mean_ratios_needs_equal_class_ratios():
    model = theory.GaussianModel.standard([2, 3, 3], 0.7)
    w = model.weights([1, 0.3, 0.2])
    assert [model.with_ratios(0.9, 0.5).accuracy(w), model.accuracy(w)] == approx(
        [0.91053, 0.91776], abs=1e-5
    )
    line = [model.with_ratios([zeta, 0.7]).accuracy(w) for zeta in (0.1, 0.5, 0.9)]
    assert np.diff(line, 2) == approx(0, abs=1e-14)


def test_theorem_5s_printed_range():
    assert [brute_force(a, 1, 0.1) / a for a in (1, 2)] == approx([-0.581, -0.276], abs=1e-3)
    assert [brute_force(3, b, 0.995) * b for b in (6, 7, 8)] == approx(
        [3.2301, 3.2045, 3.1541], abs=1e-4
    )
    assert np.diff(theory.optimal_tau(2, [3, 3 + 1e-6], 0.9)) / 1e-6 == approx(-0.0745, abs=1e-4)
    assert theory.optimal_tau(21, 1, 0.9) < theory.optimal_tau(20, 1, 0.9)  # where Δ > 0


def test_test_accuracy_is_not_monotone_in_m_spur():
    assert theory.accuracy(3, [1, 6, 14, 100], 0.99) == approx(
        [0.9165, 0.7979, 0.8108, 0.8256], abs=1e-4
    )
    assert np.diff(theory.accuracy(3, [5.85, 6], 0.99)) > 0
    assert np.diff(theory.instability(3, [5.85, 6], 0.99)) > 0


def test_equation_7_can_vanish_with_no_change_in_accuracy():
    model = theory.GaussianModel([np.sqrt(2), 1e-4 * np.sqrt(3)], [1, 1e-8], 0.99)
    assert model.with_ratios(0.5).accuracy(model.optimal_weights()) == approx(
        theory.accuracy(2, 3, 0.99)
    )


def test_equation_82_needs_the_second_ratio_and_has_two_solutions():
    tau = theory.optimal_tau(4, 4, 0.999)
    f4 = tau - np.tanh(theory.omega_from_zeta([0.9, 0.999]) - 16 * tau / (4 + 4 * tau**2))
    assert f4 == approx([1.61, 0], abs=0.005)
    f3 = erf((4 + np.array([4, -4]) * tau) / np.sqrt(2 * (4 + 4 * tau**2))).sum() + 2
    assert f3 == approx(4 * theory.accuracy(4, 4, 0.999))
    fits = forecast.fit([0.9, 0.999], theory.accuracy(4, 6, [0.9, 0.999])).fits
    assert [fit.predict(0.9999) for fit in fits] == approx([0.638, 0.551], abs=1e-3)


def test_figure_3_is_matched_only_roughly():
    assert theory.accuracy([1, 5, 5], [5, 5, 1], 0.999) == approx(
        [0.5224, 0.8269, 0.9712], abs=1e-4
    )


def test_iterating_equation_26_cycles():
    tau = 0.0
    for _ in range(100):
        tau = np.tanh(theory.omega_from_zeta(0.9) - 16 * tau / (4 + 4 * tau**2))
    assert abs(tau - brute_force(4, 4, 0.9)) > 0.5


def test_logistic_loss_gives_a_slightly_different_weight():
    from sklearn.linear_model import LogisticRegression

    z, y, _ = theory.GaussianModel.standard([2, 3], 0.9).sample(500_000, np.random.default_rng(0))
    c = LogisticRegression(C=1e6, fit_intercept=False, tol=1e-8).fit(z, y).coef_[0] / np.sqrt(
        [2, 3]
    )
    assert c[1] / c[0] == approx(0.28610, abs=0.004)
