import numpy as np
import pytest
from pytest import approx
from scipy.optimize import differential_evolution

from spurious import forecast, theory

PAPER = [0.9, 0.999]


@pytest.mark.parametrize(
    ("truth", "solutions"),
    [
        ((2, 3), [(2, 3)]),
        ((4, 6), [(4, 6), (4.0222, 8.8868)]),
        ((4, 4), [(4, 4), (4.085, 24.14)]),
        ((9, 9), [(8.944, 4.513), (9, 9)]),
        ((1, 20), [(1, 20)]),
    ],
)
def test_every_solution_is_returned(truth, solutions):
    result = forecast.fit(PAPER, theory.accuracy(*truth, PAPER))
    assert result.exact
    np.testing.assert_allclose([(f.m_inv, f.m_spur) for f in result.fits], solutions, rtol=2e-4)


def test_the_truth_is_among_the_fits_in_random_cases():
    rng = np.random.default_rng(0)
    for _ in range(12):
        truth, zetas = (
            (rng.uniform(0.5, 8), rng.uniform(0.5, 12)),
            1 - 10 ** rng.uniform([-1.3, -3.3], [-0.4, -2]),
        )
        fits = forecast.fit(zetas, theory.accuracy(*truth, zetas)).fits
        assert any((f.m_inv, f.m_spur) == approx(truth, rel=1e-3) for f in fits), (truth, zetas)


def test_two_solutions_very_close_together_are_both_found():
    first, second = forecast.fit(PAPER, theory.accuracy(4, 7.1, PAPER)).fits
    assert 1.001 < second.m_spur / first.m_spur < 1.05


@pytest.mark.parametrize("accuracies", [(0.9, 0.95), (0.99, 0.6), (0.95, 0.62), (0.4, 0.3)])
def test_it_says_when_no_fit_passes_through_the_points(accuracies):
    result = forecast.fit(PAPER, accuracies)
    assert not result.exact
    assert result.describe().startswith("No fit passes")
    assert result.fits[0].residual == approx(np.abs(result.predict(PAPER) - accuracies).max())


def test_many_points_give_the_global_weighted_least_squares_fit():
    zetas, errors = (
        np.array([0.5, 0.8, 0.95, 0.99, 0.999]),
        np.array([0.002, 0.002, 0.004, 0.01, 0.02]),
    )
    measured = np.random.default_rng(0).normal(theory.accuracy(3, 5, zetas), errors)

    def chi_square(m):
        return (
            ((theory.accuracy(m[0][..., None], m[1][..., None], zetas) - measured) / errors) ** 2
        ).sum(-1)

    best = differential_evolution(
        chi_square, [(0.1, 20), (0.1, 60)], seed=0, tol=1e-8, vectorized=True, updating="deferred"
    )
    (fit,) = forecast.fit(zetas, measured, errors).fits
    assert (fit.m_inv, fit.m_spur) == approx(best.x, rel=1e-3)


def test_the_band_matches_the_quantiles_of_a_simulation():
    """Refitting 4,000 binomial draws of 2,000 rows gives 5% to 95% quantiles of 0.691 and 0.722."""
    measured = theory.accuracy(2, 3, PAPER)
    assert forecast.band(PAPER, measured, forecast.binomial_error(measured, 2000), 0.99) == approx(
        (0.691, 0.722), abs=0.002
    )


def test_the_band_matches_a_brute_force_profile_and_spans_both_solutions():
    measured, at = theory.accuracy(4, 4, PAPER), np.array([0.5, 0.99, 0.9999])
    errors = forecast.binomial_error(measured, 2000)
    a, b = np.meshgrid(np.linspace(3.3, 5, 300), np.geomspace(2, 200, 600))
    inside = (((theory.accuracy(a[..., None], b[..., None], PAPER) - measured) / errors) ** 2).sum(
        -1
    ) < 1.645**2
    curves = theory.accuracy(a[inside], b[inside], at[:, None])
    np.testing.assert_allclose(
        forecast.band(PAPER, measured, errors, at), [curves.min(1), curves.max(1)], atol=0.002
    )


@pytest.mark.parametrize(
    ("a", "b", "zeta"), [(2, 3, 0.999), (4, 6, 0.9), (0.5, 9, 0.6), (3, 1, 0.05)]
)
def test_the_closed_form_inverts_the_group_accuracies(a, b, zeta):
    majority, minority = theory.group_accuracies(a, b, abs(theory.optimal_tau(a, b, zeta)))
    fit = forecast.from_group_accuracies(zeta, majority, minority)
    assert (fit.m_inv, fit.m_spur) == approx((a, b))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: forecast.fit([0.9], [0.8]), "two different ratios"),
        (lambda: forecast.fit([0.9, 0.1], [0.8, 0.7]), "two different ratios"),
        (lambda: forecast.fit(PAPER, [93, 75]), "accuracy must be between 0 and 1"),
        (lambda: forecast.fit(PAPER, [0.9]), "one accuracy for each"),
        (lambda: forecast.from_group_accuracies(0.9, 1.0, 0.6), "majority's accuracy"),
        (lambda: forecast.from_group_accuracies(0.9, 0.8, 0.9), "above the minority's"),
        (lambda: forecast.from_group_accuracies(0.6, 0.999, 0.5), "more than the theory allows"),
    ],
)
def test_impossible_input_is_refused(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
