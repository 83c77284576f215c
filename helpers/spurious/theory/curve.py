"""The curve of stationary points, ω = Ω(τ), for arguments that are already checked.

Here a = m_inv, b = m_spur, ω ≥ 0, and x = artanh τ, which still tells points apart when τ has
rounded to 1.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import log_ndtr

from spurious.theory.domain import Array

NEWTON_ROUNDS = 8  # of three steps each


def omega_at(a: Array, b: Array, x: Array) -> Array:
    """Equation 33."""
    tau = np.tanh(x)
    return x + a * b * tau / (a + b * tau * tau)


def margins(a: Array, b: Array, tau: Array) -> tuple[Array, Array]:
    """u₊ and u₋: the majority's and the minority's distance from the boundary, in deviations."""
    spread = np.sqrt(a + b * tau * tau)
    return (a + tau * b) / spread, (a - tau * b) / spread


def threshold(a: Array) -> Array:
    return a + 4 * np.sqrt(a + 1) + 4


def fold_positions(a: Array, b: Array) -> tuple[Array, Array]:
    """x at the two turning points of Ω (equation 29), and NaN below the threshold."""
    excess = np.where(b >= threshold(a), b - threshold(a), np.nan)
    root = np.sqrt(excess * (excess + 8 * np.sqrt(a + 1)))  # the discriminant, factored
    upper = a * (a + b - 2 + root) / (2 * b * (1 + a))
    lower = a * a * (1 + b) / (b * b * (1 + a) * upper)  # from the product of the roots
    return np.arctanh(np.sqrt(lower)), np.arctanh(np.sqrt(np.minimum(upper, 1 - 1e-15)))


def bisect(too_high: Callable[[Array], np.ndarray], low: Array, high: Array) -> Array:
    """Where ``too_high`` turns true. Geometric means make the precision relative."""
    for _ in range(60):
        middle = low * np.sqrt(high / low)
        over = too_high(middle)
        low, high = np.where(over, low, middle), np.where(over, middle, high)
    return (low + high) / 2


def maxima(a: Array, b: Array, omega: Array) -> tuple[Array, Array]:
    """x at the first and at the last solution of Ω = ω. They are equal if there is only one."""
    shape = np.broadcast_shapes(np.shape(a), np.shape(b), np.shape(omega))
    a, b, omega = (np.broadcast_to(v, shape).ravel() for v in (a, b, omega))
    # x ≤ Ω ≤ (1 + b) x brackets every solution. Where Ω folds, one lies before the peak or after
    # the valley, or both.
    low, high = omega / (1 + b), omega.copy()
    folded = np.flatnonzero(b >= threshold(a))
    a_, b_, omega_ = a[folded], b[folded], omega[folded]
    peak, valley = fold_positions(a_, b_)
    before, after = omega_ <= omega_at(a_, b_, peak), omega_ >= omega_at(a_, b_, valley)
    high[folded[before]] = np.minimum(peak, omega_)[before]
    low[folded[~before]] = valley[~before]
    first = _rising_root(a, b, omega, low, high)
    last, two = first.copy(), folded[before & after]
    last[two] = _rising_root(a[two], b[two], omega[two], valley[before & after], omega[two])
    return first.reshape(shape), last.reshape(shape)


def _rising_root(a: Array, b: Array, omega: Array, low: Array, high: Array) -> Array:
    """Newton's method on those that have not settled, and bisection for any that never do."""
    x = np.minimum(np.maximum(omega - a * b / (a + b), low), high)  # exact if τ is near 1
    root = np.empty_like(x)
    rows: np.ndarray = np.arange(len(x))
    for _ in range(NEWTON_ROUNDS):
        ratio = b / a
        for _ in range(3):
            tau = np.tanh(x)
            square = tau * tau
            bend = 1 / (1 + ratio * square)
            gain = b * bend
            slope = 1 + gain * (2 * bend - 1) * (1 - square)
            step = (x + gain * tau - omega) / np.maximum(slope, 1e-30)
            x = np.minimum(np.maximum(x - step, low), high)
        root[rows] = x
        if not (slow := np.flatnonzero(np.abs(step) > 1e-8 * x + 1e-300)).size:
            return root
        rows = rows[slow]
        a, b, omega, low, high, x = (v[slow] for v in (a, b, omega, low, high, x))
    root[rows] = bisect(lambda x: omega_at(a, b, x) > omega, low, high)
    return root


def last_is_better(a: Array, b: Array, omega: Array, first: Array, last: Array) -> np.ndarray:
    """Whether the second local maximum has the higher training accuracy.

    Both accuracies can equal ζ to thousands of digits. So compare what each adds to ζ, which is
    (1 − ζ) Φ(u₋) − ζ Φ(−u₊), in logarithms and with no subtraction.
    """
    (major_1, minor_1), (major_2, minor_2) = (
        margins(a, b, np.tanh(first)),
        margins(a, b, np.tanh(last)),
    )
    for_last = np.logaddexp(log_ndtr(minor_2), 2 * omega + log_ndtr(-major_1))
    for_first = np.logaddexp(log_ndtr(minor_1), 2 * omega + log_ndtr(-major_2))
    return for_last > for_first


def optimum(a: Array, b: Array, omega: Array) -> Array:
    """x at the global maximum, for ω of either sign."""
    a, b, omega = np.broadcast_arrays(a, b, omega)
    x, last = maxima(a, b, np.abs(omega))
    if (two := x != last).any():
        better = last_is_better(a[two], b[two], np.abs(omega[two]), x[two], last[two])
        x[two] = np.where(better, last[two], x[two])
    return np.copysign(x, omega)
