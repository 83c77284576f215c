"""The accuracy of linear rules for two features (Lemma 3), and equation 6."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from spurious.theory.curve import margins
from spurious.theory.domain import Array, finite, open_ratio, ratio, separabilities, separability
from spurious.theory.stationary import optimal_tau


def group_accuracies(m_inv: ArrayLike, m_spur: ArrayLike, tau: ArrayLike) -> tuple[Array, Array]:
    """The rule τ's accuracy where the attribute agrees with the label, and where it does not."""
    agree, disagree = margins(*separabilities(m_inv, m_spur), finite("tau", tau))
    return ndtr(agree), ndtr(disagree)


def rule_accuracy(m_inv: ArrayLike, m_spur: ArrayLike, tau: ArrayLike, zeta: ArrayLike) -> Array:
    """The accuracy of any rule τ, optimal or not, on data with ratio ``zeta``."""
    agree, disagree = group_accuracies(m_inv, m_spur, tau)
    zeta = ratio("zeta", zeta)
    return zeta * agree + (1 - zeta) * disagree


def accuracy(
    m_inv: ArrayLike, m_spur: ArrayLike, zeta_train: ArrayLike, zeta_test: ArrayLike = 0.5
) -> Array:
    """Equation 4: the accuracy at ``zeta_test`` of the rule that is optimal at ``zeta_train``."""
    tau = optimal_tau(m_inv, m_spur, open_ratio("zeta_train", zeta_train))
    return rule_accuracy(m_inv, m_spur, tau, ratio("zeta_test", zeta_test))


def instability(m_inv: ArrayLike, m_spur: ArrayLike, zeta: ArrayLike) -> Array:
    """Equation 6: L = τ m_spur / m_inv, the spurious part of the mean score over the invariant."""
    a, b = separabilities(m_inv, m_spur)
    return optimal_tau(a, b, zeta) * b / a


def monotone_limit(m_inv: ArrayLike) -> Array:
    """Theorem 5(ii), corrected: up to this m_spur, τ m_spur rises with m_spur at every ζ > ½."""
    return 2 * (np.sqrt(separability("m_inv", m_inv) + 1) + 1)
