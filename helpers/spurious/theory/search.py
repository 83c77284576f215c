"""The numerical search behind Lemma 2's optimum for any number of features."""

import numpy as np
from scipy.special import log_ndtr, logsumexp, softmax

from spurious.theory import curve
from spurious.theory.domain import Array

STARTS = 24


def best_coefficients(m: Array, signs: np.ndarray, gamma: Array) -> Array:
    """The c with c₁ = 1 that minimises the error, given each sign pattern's probability γ."""
    from scipy.optimize import minimize, root

    if len(m) == 1:
        return np.ones(1)
    lean = (gamma @ signs)[1:]  # 2ζ − 1 for each spurious feature
    if len(m) == 2 and gamma.all():
        return np.append(1, np.tanh(curve.optimum(m[0], m[1], np.log(gamma[0] / gamma[1]) / 2)))
    signs, log_gamma = signs[gamma > 0], np.log(gamma[gamma > 0])

    def margins(tau: Array) -> tuple[Array, Array, float]:
        c = np.append(1, tau)
        spread = np.sqrt(c**2 @ m)
        return c, signs @ (c * m) / spread, spread

    def log_error(tau: Array) -> tuple[float, Array]:
        c, u, spread = margins(tau)
        value = logsumexp(log_gamma + log_ndtr(-u))
        pull = np.exp(log_gamma - u**2 / 2 - value) / np.sqrt(2 * np.pi)
        return value, (m / spread * (c * (pull @ u) / spread - pull @ signs))[1:]

    def equation_22(tau: Array) -> Array:
        return softmax(log_gamma - margins(tau)[1] ** 2 / 2) @ signs[:, 1:] - tau

    # Every stationary |τ| is at most 1, and near |2ζ − 1| / (1 + m) at the least.
    size = len(lean)
    corners = lean / (1 + m[1:]) ** np.vstack([np.ones(size), np.zeros(size), 1 - np.eye(size)])
    cloud = lean / (1 + m[1:]) ** np.random.default_rng(0).random((STARTS * size, size))
    starts = [*corners, *sorted(cloud, key=lambda tau: log_error(tau)[0])[:STARTS]]
    settings = {"jac": True, "bounds": [(-1, 1)] * size, "options": {"ftol": 1e-15, "gtol": 1e-12}}
    found = [minimize(log_error, start, **settings) for start in starts]
    best = min(found, key=lambda result: result.fun)
    polished = root(equation_22, best.x, tol=1e-13).x
    return np.append(1, polished if log_error(polished)[0] <= best.fun + 1e-12 else best.x)
