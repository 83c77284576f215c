import numpy as np
import pytest
from pytest import approx
from scipy.optimize import differential_evolution, minimize

from spurious import theory

MEANS = [[1.0, 0.5], [1.5], [0.4, -1.0]]
COVARIANCES = [[[1.0, 0.3], [0.3, 0.8]], [[0.7]], [[1.0, -0.4], [-0.4, 1.5]]]
MODEL = theory.GaussianModel(MEANS, COVARIANCES, [0.95, 0.8], [0.7, 0.35])


def test_the_sampler_has_the_stated_ratios_means_and_covariances():
    z, y, a = MODEL.sample(400_000, np.random.default_rng(0))
    assert (a[y > 0] == 1).mean(axis=0) == approx([1, 0.95, 0.8], abs=0.004)
    assert (a[y < 0] == -1).mean(axis=0) == approx([1, 0.7, 0.35], abs=0.004)
    third = z[a[:, 2] < 0, 3:]
    assert third.mean(axis=0) == approx([-0.4, 1.0], abs=0.01)
    assert np.cov(third.T) == approx(np.array(COVARIANCES[2]), abs=0.02)


@pytest.mark.parametrize("bias", [0, -0.7])
def test_lemma_1_matches_monte_carlo(bias):
    rng = np.random.default_rng(1)
    z, y, _ = MODEL.sample(500_000, rng)
    rules = rng.normal(size=(8, 5))
    assert MODEL.accuracy(rules, bias) == approx(
        (np.sign(z @ rules.T + bias) == y[:, None]).mean(axis=0), abs=0.003
    )


def test_lemma_2_matches_a_search_over_every_weight():
    found = minimize(lambda w: -MODEL.accuracy(w), np.ones(5), tol=1e-12).x
    w = MODEL.optimal_weights()
    assert w / np.linalg.norm(w) == approx(found / np.linalg.norm(found), abs=1e-5)


@pytest.mark.parametrize(
    ("m", "ratios"),
    [
        ([0.1, 20, 20], [0.8, 0.85]),
        ([0.1, 30, 2], [0.84, 0.3]),
        ([0.3, 25, 40, 12], [0.93, 0.6, 0.95]),
        ([1, 2, 3], [1.0, 0.5]),
        ([2, 3], [1.0]),
    ],
)
def test_lemma_2_finds_the_global_optimum_among_several(m, ratios):
    model = theory.GaussianModel.standard(m, ratios)
    best = differential_evolution(
        lambda w: -model.accuracy(w.T),
        [(-1, 1)] * len(m),
        seed=0,
        tol=1e-9,
        vectorized=True,
        updating="deferred",
    )
    assert model.accuracy(model.optimal_weights()) >= -best.fun - 1e-10


def test_an_uncorrelated_third_feature_leaves_the_two_feature_optimum():
    for zeta in (0.82, 0.826):  # either side of the jump
        c = theory.GaussianModel.standard([0.1, 20, 3], [zeta, 0.5]).optimal_coefficients()
        assert c == approx([1, theory.optimal_tau(0.1, 20, zeta), 0], abs=1e-7)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: theory.GaussianModel([[1, 0]], [[[1, 2], [2, 1]]], []), "positive definite"),
        (lambda: theory.GaussianModel([[1, 0]], [1], []), "does not fit"),
        (lambda: theory.GaussianModel([1, 0], [1, 1], 0.9), "positive"),
        (lambda: theory.GaussianModel([1, 1], [1, 1], [1, 0.9]), "1 spurious"),
        (lambda: MODEL.accuracy(np.zeros(5)), "not all of them zero"),
        (
            lambda: theory.GaussianModel.standard(np.ones(40), 0.9).accuracy(np.ones(40)),
            "16 features",
        ),
    ],
)
def test_bad_models_are_refused(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
