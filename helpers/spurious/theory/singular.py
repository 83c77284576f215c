"""Where the optimum stops being smooth: the threshold, the cusp, the folds and the jump.

All are given for ζ > ½. Each has a mirror image at (−τ, 1 − ζ).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from spurious.theory import curve
from spurious.theory.domain import Array, separabilities, separability
from spurious.theory.ratios import zeta_from_omega


class Point(NamedTuple):
    """A point on the curve of stationary τ. ``omega`` stays exact when ``zeta`` rounds to 1."""

    tau: Array
    omega: Array

    @property
    def zeta(self) -> Array:
        return zeta_from_omega(self.omega)


class Jump(NamedTuple):
    """The two values of τ that tie for the optimum, and the ratio at which they do."""

    tau_before: Array
    tau_after: Array
    omega: Array

    @property
    def zeta(self) -> Array:
        return zeta_from_omega(self.omega)


def threshold(m_inv: ArrayLike) -> Array:
    """Corollary 2.2: below this m_spur, τ is a smooth increasing function of ζ."""
    return curve.threshold(separability("m_inv", m_inv))


def cusp(m_inv: ArrayLike) -> Point:
    """Corollary 2.3.1, corrected: where τ has infinite slope when m_spur is at the threshold."""
    a = separability("m_inv", m_inv)
    s = np.sqrt(a + 1)
    tau = np.sqrt(a / (s + 1) * (s + 2) / (s * (s + 3)))  # a / (s + 1) is s − 1
    return Point(tau, np.arctanh(tau) + tau * s * (s + 3) / 2)


def folds(m_inv: ArrayLike, m_spur: ArrayLike) -> tuple[Point, Point]:
    """Corollary 2.3.2, corrected: the ends of the window of ζ with three stationary points.

    The first has the smaller τ and the *larger* ζ. Both are NaN below the threshold.
    """
    a, b = separabilities(m_inv, m_spur)
    first, second = (Point(np.tanh(x), curve.omega_at(a, b, x)) for x in curve.fold_positions(a, b))
    return first, second


def jump(m_inv: ArrayLike, m_spur: ArrayLike) -> Jump:
    """Where the global optimum moves from one branch to the other; NaN below the threshold."""
    a, b = np.broadcast_arrays(*separabilities(m_inv, m_spur))
    top, bottom = (fold.omega for fold in folds(a, b))
    with np.errstate(invalid="ignore"):
        omega = curve.bisect(
            lambda w: curve.last_is_better(a, b, w, *curve.maxima(a, b, w)), bottom, top
        )
    before, after = curve.maxima(a, b, np.clip(omega, bottom, top))
    return Jump(np.tanh(before), np.tanh(after), omega)
