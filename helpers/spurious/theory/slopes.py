"""How fast test accuracy changes with the training ratio: exactly, and by Theorem 4's bound."""

import numpy as np
from numpy.typing import ArrayLike

from spurious.theory import curve
from spurious.theory.domain import Array, open_ratio, ratio, separabilities
from spurious.theory.ratios import omega_from_zeta


def accuracy_slope(
    m_inv: ArrayLike, m_spur: ArrayLike, zeta_train: ArrayLike, zeta_test: ArrayLike = 0.5
) -> Array:
    """The exact derivative of ``accuracy`` in ``zeta_train``, which exists away from the jump."""
    a, b = separabilities(m_inv, m_spur)
    train, test = open_ratio("zeta_train", zeta_train), ratio("zeta_test", zeta_test)
    x = curve.optimum(a, b, omega_from_zeta(train))
    tau = np.tanh(x)
    d = a + b * tau**2
    density = np.exp(-(curve.margins(a, b, tau)[1] ** 2) / 2) / np.sqrt(2 * np.pi)
    per_tau = a * b / d**1.5 * density * (1 + tau) * (test - train) / train
    omega_per_tau = np.cosh(x) ** 2 + a * b * (a - b * tau**2) / d**2
    return per_tau / omega_per_tau / (2 * train * (1 - train))


def tau_slope_bound(m_inv: ArrayLike, m_spur: ArrayLike) -> Array:
    """Theorem 4's M, repaired: dτ/dω ≤ 1 if m_spur ≤ m_inv, and ≤ equation 51 otherwise."""
    a, b = separabilities(m_inv, m_spur)
    if (b >= curve.threshold(a)).any():
        raise ValueError("Theorem 4 needs m_spur below the threshold, m_inv + 4 √(m_inv + 1) + 4")
    gap = np.where(b > a, 8 * (a + b) - (a - b) ** 2, 1)
    return np.where(b > a, 16 * (a + b) ** 3 * (a + 1) / (27 * a**2 * b * gap), 1.0)[()]


def slope_bound(
    m_inv: ArrayLike, m_spur: ArrayLike, zeta_train: ArrayLike, zeta_test: ArrayLike = 0.5
) -> Array:
    """Theorem 4, repaired: an upper bound on the size of ``accuracy_slope``."""
    train = open_ratio("zeta_train", zeta_train)
    return _bound_per_omega(m_inv, m_spur, zeta_test) / (2 * train * (1 - train))


def shift_bound(
    m_inv: ArrayLike,
    m_spur: ArrayLike,
    zeta_train: ArrayLike,
    zeta_other: ArrayLike,
    zeta_test: ArrayLike = 0.5,
) -> Array:
    """``slope_bound`` integrated between two training ratios: a bound on the accuracy's change."""
    distance = np.abs(omega_from_zeta(zeta_train) - omega_from_zeta(zeta_other))
    return _bound_per_omega(m_inv, m_spur, zeta_test) * distance


def _bound_per_omega(m_inv: ArrayLike, m_spur: ArrayLike, zeta_test: ArrayLike) -> Array:
    a, b = separabilities(m_inv, m_spur)
    test = ratio("zeta_test", zeta_test)
    return 2 * np.maximum(test, 1 - test) * b / np.sqrt(2 * np.pi * a) * tau_slope_bound(a, b)
