"""Solve appendix I's equation 82, which may have one solution, several, or none."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from spurious import theory
from spurious.forecast.points import M_RANGE, Points
from spurious.theory.domain import Array

EXACT = 1e-7


@dataclass(frozen=True)
class Fit:
    """Separabilities, and the largest distance from their curve to a measured accuracy."""

    m_inv: float
    m_spur: float
    residual: float = 0.0

    def predict(self, zeta: ArrayLike) -> Array:
        return theory.accuracy(self.m_inv, self.m_spur, zeta)


@dataclass(frozen=True)
class Forecast:
    """Every fit that passes through the points, the smallest m_spur first, or else the nearest."""

    fits: tuple[Fit, ...]

    @property
    def exact(self) -> bool:
        return self.fits[0].residual < EXACT

    def predict(self, zeta: ArrayLike) -> Array:
        """The first fit's balanced test accuracy after training at ``zeta``."""
        return self.fits[0].predict(zeta)

    def describe(self) -> str:
        if not self.exact:
            return (
                "No fit passes through the points. The nearest misses by up to "
                f"{100 * self.fits[0].residual:.2g} points of accuracy."
            )
        if len(self.fits) == 1:
            return "One fit passes through the points."
        return f"{len(self.fits)} fits pass through the points, which cannot tell them apart."


def fit(zetas: ArrayLike, accuracies: ArrayLike, errors: ArrayLike | None = None) -> Forecast:
    """Fit m_inv and m_spur, each from 1e-3 to 1e4, to accuracies on a balanced test set.

    If no curve passes through the points, this is least squares, weighted by the standard
    ``errors`` if given. A whole stretch of equally good fits is returned as one of them.
    """
    points = Points(zetas, accuracies, errors)
    grid = np.geomspace(*M_RANGE, 281)
    # Look again around each dip, which may hide two solutions that lie close together.
    closer = _dips(points, grid)[1][:, None] * (grid[1] / grid[0]) ** np.linspace(-2, 2, 81)
    grid = np.unique(np.append(grid, closer.clip(*M_RANGE)).round(12))
    fits = [_polish(points, a, b) for a, b in zip(*_dips(points, grid), strict=True)]

    exact: list[Fit] = []
    for candidate in sorted(fits, key=lambda f: f.m_spur):
        if candidate.residual < EXACT and not (
            exact and candidate.m_spur < 1.001 * exact[-1].m_spur
        ):
            exact.append(candidate)
    return Forecast(
        tuple(exact or [min(fits, key=lambda f: float(points.chi_square(f.m_inv, f.m_spur)))])
    )


def _dips(points: Points, m_spur: Array) -> tuple[Array, Array]:
    """The local minima of the misfit along the valley, the ends included."""
    from scipy.signal import find_peaks

    m_inv = points.valley(m_spur)
    misfit = np.sqrt(points.chi_square(m_inv, m_spur)) * points.errors.min()
    depth = -np.pad(misfit.round(9), 1, constant_values=np.inf)
    dips = find_peaks(depth, prominence=EXACT / 10)[0] - 1
    return m_inv[dips], m_spur[dips]


def _polish(points: Points, m_inv: float, m_spur: float) -> Fit:
    from scipy.optimize import least_squares

    scale = points.errors / points.errors.min()
    solution = least_squares(
        lambda logs: points.residuals(*np.exp(logs)) / scale,
        np.log([m_inv, m_spur]).clip(*np.log(M_RANGE)),
        bounds=np.log(M_RANGE),
        xtol=1e-12,
        ftol=1e-10,
        gtol=1e-15,
        max_nfev=60,
    )
    a, b = np.exp(solution.x).tolist()
    return Fit(a, b, float(np.abs(points.residuals(a, b)).max()))
