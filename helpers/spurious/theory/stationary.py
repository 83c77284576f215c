"""The stationary values of τ for two features, and the best of them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from spurious.theory import curve
from spurious.theory.domain import Array, checked, separabilities
from spurious.theory.ratios import either


class Stationary(NamedTuple):
    """Three slots on the last axis, in order of ``|τ|``. Unused ones hold NaN and ``""``.

    ``kind`` is ``"global maximum"``, ``"local maximum"`` or ``"local minimum"``.
    """

    tau: Array
    kind: np.ndarray


def stationary_omega(m_inv: ArrayLike, m_spur: ArrayLike, tau: ArrayLike) -> Array:
    """Ω(τ), equation 33: the ω at which this τ is stationary."""
    tau = checked("tau", tau, lambda t: abs(t) < 1, "strictly between -1 and 1")
    return curve.omega_at(*separabilities(m_inv, m_spur), np.arctanh(tau))


def optimal_tau(
    m_inv: ArrayLike,
    m_spur: ArrayLike,
    zeta: ArrayLike | None = None,
    *,
    omega: ArrayLike | None = None,
) -> Array:
    """The τ with the highest training accuracy: the global optimum of Corollary 2.1.

    Give the ratio as ``zeta`` or as ``omega``. The relative error is below 1e-9 for m from 1e-3 to
    1e4, except so close to a cusp or fold that rounding ζ itself moves τ by more.
    """
    return np.tanh(curve.optimum(*separabilities(m_inv, m_spur), either(zeta, omega)))


def stationary_taus(
    m_inv: ArrayLike,
    m_spur: ArrayLike,
    zeta: ArrayLike | None = None,
    *,
    omega: ArrayLike | None = None,
) -> Stationary:
    """Every solution of equation 26, one or three, and what it is for the training accuracy."""
    a, b, signed = np.broadcast_arrays(*separabilities(m_inv, m_spur), either(zeta, omega))
    size = np.abs(signed)
    first, last = curve.maxima(a, b, size)
    three = first != last
    middle = curve.bisect(lambda x: curve.omega_at(a, b, x) < size, *curve.fold_positions(a, b))
    x = np.stack([first, np.where(three, middle, np.nan), np.where(three, last, np.nan)], axis=-1)
    kinds = np.array(
        [
            ["global maximum", "", ""],
            ["global maximum", "local minimum", "local maximum"],
            ["local maximum", "local minimum", "global maximum"],
        ]
    )
    case = three * (1 + curve.last_is_better(a, b, size, first, last))
    return Stationary(np.copysign(np.tanh(x), signed[..., None]), kinds[case])
