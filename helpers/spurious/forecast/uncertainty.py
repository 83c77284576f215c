"""How far the forecast could move, given the sampling error of the measured points."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from spurious import theory
from spurious.forecast.fits import fit
from spurious.forecast.points import M_RANGE, Points
from spurious.theory.domain import Array, checked, open_ratio, ratio


def binomial_error(accuracy: ArrayLike, rows: ArrayLike) -> Array:
    """The standard error of an accuracy on ``rows`` test rows, kept above 0 at 0% and 100%."""
    rows = checked("the number of test rows", rows, lambda n: n >= 1, "at least 1")
    p = (ratio("accuracy", accuracy) * rows + 0.5) / (rows + 1)
    return np.sqrt(p * (1 - p) / rows)


def band(
    zetas: ArrayLike, accuracies: ArrayLike, errors: ArrayLike, at: ArrayLike, level: float = 0.9
) -> tuple[Array, Array]:
    """The lowest and highest forecast at each ratio in ``at``, among all plausible fits.

    This is a profile-likelihood interval: a fit is plausible if its χ² exceeds the best by less
    than z². So it spans every solution. It allows for the standard ``errors`` of the points, and
    not for the Gaussian model being wrong.
    """
    points, z = Points(zetas, accuracies, errors), ndtri((1 + open_ratio("level", level)) / 2)
    fits = fit(zetas, accuracies, errors).fits
    nearby = np.exp(np.sinh(np.linspace(-5, 5, 61)) / 100)  # from 0.2% to a factor of two away
    m_spur = np.concatenate([np.geomspace(*M_RANGE, 141), *(f.m_spur * nearby for f in fits)])
    m_inv = points.valley(m_spur, z * np.sin(np.linspace(-1.5, 1.5, 15))[:, None], steps=22)
    a = np.append(m_inv, [f.m_inv for f in fits])
    b = np.append(np.broadcast_to(m_spur, m_inv.shape), [f.m_spur for f in fits])
    chi_square = points.chi_square(a, b)
    plausible = chi_square <= chi_square.min() + z**2
    curves = theory.accuracy(a[plausible], b[plausible], open_ratio("zeta", at)[..., None])
    return curves.min(-1), curves.max(-1)
