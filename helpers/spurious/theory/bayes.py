"""The true Bayes rule for two features, which is not linear."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from spurious.theory.domain import Array, finite, open_ratio, ratio, separabilities


def bayes_score(
    s_inv: ArrayLike, s_spur: ArrayLike, alpha: ArrayLike, beta: ArrayLike | None = None
) -> Array:
    """Half the log-odds of y = +1, from the features' scores sₙ = μₙᵀ Σₙ⁻¹ zₙ.

    ``alpha`` and ``beta`` are the ratios within classes +1 and −1; give ζ alone if they are equal.
    """
    alpha, beta = _class_ratios(alpha, beta)
    return finite("s_inv", s_inv) + _evidence(finite("s_spur", s_spur), alpha, beta)


def bayes_accuracy(
    m_inv: ArrayLike,
    m_spur: ArrayLike,
    zeta_train: ArrayLike,
    zeta_test: ArrayLike = 0.5,
    *,
    beta_train: ArrayLike | None = None,
    beta_test: ArrayLike | None = None,
) -> Array:
    """The accuracy at ``zeta_test`` of the Bayes rule for ``zeta_train``, to about 1e-9.

    Where a ``beta`` is given, it is the ratio of class −1 and its ``zeta`` is that of class +1.
    """
    from scipy.integrate import quad_vec

    a, b = separabilities(m_inv, m_spur)
    train = _class_ratios(open_ratio("zeta_train", zeta_train), beta_train)
    positive = ratio("zeta_test", zeta_test)
    negative = positive if beta_test is None else ratio("beta_test", beta_test)
    groups = [(1, 1, positive), (1, -1, 1 - positive), (-1, -1, negative), (-1, 1, 1 - negative)]

    def given(noise: float) -> Array:
        """Given the noise in the spurious score, the invariant one is integrated exactly."""
        right = sum(
            share
            * ndtr((a + y * _evidence(attribute * b + noise * np.sqrt(b), *train)) / np.sqrt(a))
            for y, attribute, share in groups
        )
        return right / 2 * np.exp(-(noise**2) / 2) / np.sqrt(2 * np.pi)

    return quad_vec(given, -8, 8, epsabs=1e-10, epsrel=0, norm="max")[0]


def _class_ratios(alpha: ArrayLike, beta: ArrayLike | None) -> tuple[Array, Array]:
    return open_ratio("alpha", alpha), open_ratio("beta", alpha if beta is None else beta)


def _evidence(s: Array, alpha: Array, beta: Array) -> Array:
    positive = np.logaddexp(np.log(alpha) + s, np.log1p(-alpha) - s)
    negative = np.logaddexp(np.log1p(-beta) + s, np.log(beta) - s)
    return (positive - negative) / 2
