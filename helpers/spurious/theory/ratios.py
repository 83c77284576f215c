"""The correlation ratio ζ, and half its log-odds, ω, which keeps its precision as ζ nears 1."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from spurious.theory.domain import Array, finite, open_ratio


def omega_from_zeta(zeta: ArrayLike) -> Array:
    """ω = ½ log(ζ / (1 − ζ))."""
    return logit(open_ratio("zeta", zeta)) / 2


def omega_from_minority(share: ArrayLike) -> Array:
    """ω from 1 − ζ. The float ``1 - 1e-12`` holds only five digits of that share."""
    return -logit(open_ratio("the minority share", share)) / 2


def zeta_from_omega(omega: ArrayLike) -> Array:
    """ζ = (1 + tanh ω) / 2. NaN stays NaN, and ``zeta_from_omega(-omega)`` is 1 − ζ."""
    return expit(2 * np.asarray(omega, dtype=float))


def either(zeta: ArrayLike | None, omega: ArrayLike | None) -> Array:
    """ω from whichever of the two was given."""
    if zeta is not None and omega is None:
        return omega_from_zeta(zeta)
    if zeta is None and omega is not None:
        return finite("omega", omega)
    raise ValueError("give either zeta or omega")
