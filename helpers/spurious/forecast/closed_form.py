"""Separabilities from a single model's accuracy on the majority and on the minority."""

import numpy as np
from scipy.special import ndtri

from spurious import theory
from spurious.forecast.fits import Fit
from spurious.theory.domain import open_ratio


def from_group_accuracies(zeta: float, majority: float, minority: float) -> Fit:
    """The m_inv and m_spur for which a stationary rule at ``zeta`` has these two accuracies.

    Raises ``ValueError`` if there are none, or if a group has no errors to measure its margin by.
    """
    omega = abs(theory.omega_from_zeta(zeta))
    u_major = ndtri(open_ratio("the majority's accuracy", majority))
    u_minor = ndtri(open_ratio("the minority's accuracy", minority))
    p, q = (u_major + u_minor) / 2, (u_major - u_minor) / 2
    if p <= 0:
        raise ValueError("no fit: the mean of the two accuracies must be above one half")
    if q <= 0:
        raise ValueError("no fit: the majority's accuracy must be above the minority's")
    if p * q >= omega:
        raise ValueError(
            f"no fit: the groups differ by more than the theory allows at zeta = {zeta:g}"
        )
    tau = np.tanh(omega - p * q)
    return Fit(float(p * (p + tau * q)), float(q * (p + tau * q) / tau))
