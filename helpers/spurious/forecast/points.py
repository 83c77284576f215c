"""Measured points, and the valley of (m_inv, m_spur) that fits them on average."""

import numpy as np
from numpy.typing import ArrayLike

from spurious import theory
from spurious.theory.domain import Array, checked, open_ratio, ratio

M_RANGE = (1e-3, 1e4)
MAX_POINTS = 100


class Points:
    """Balanced test accuracies at training ratios, each with a standard error (1 if unknown)."""

    def __init__(self, zetas: ArrayLike, accuracies: ArrayLike, errors: ArrayLike | None) -> None:
        self.zetas, self.accuracies = open_ratio("zeta", zetas), ratio("accuracy", accuracies)
        if self.zetas.ndim != 1 or self.zetas.shape != self.accuracies.shape:
            raise ValueError("give a list of ratios, and one accuracy for each")
        if len(np.unique(np.abs(self.zetas - 0.5).round(14))) < 2:
            raise ValueError(
                "a forecast needs two different ratios; zeta and 1 - zeta count as one"
            )
        if len(self.zetas) > MAX_POINTS:
            raise ValueError(f"a forecast takes up to {MAX_POINTS} points; average the seeds first")
        errors = 1 if errors is None else errors
        errors = checked("a standard error", errors, lambda e: (e > 0) & (e <= 1), "in (0, 1]")
        self.errors = np.broadcast_to(errors, self.zetas.shape)

    def residuals(self, m_inv: ArrayLike, m_spur: ArrayLike) -> Array:
        """Theory minus measurement, with the points on a new last axis."""
        a, b = np.expand_dims(m_inv, -1), np.expand_dims(m_spur, -1)
        return theory.accuracy(a, b, self.zetas) - self.accuracies

    def chi_square(self, m_inv: ArrayLike, m_spur: ArrayLike) -> Array:
        return np.sum((self.residuals(m_inv, m_spur) / self.errors) ** 2, axis=-1)

    def valley(self, m_spur: Array, offset: ArrayLike = 0, steps: int = 36) -> Array:
        """The m_inv at which the weighted mean residual is ``offset`` of its standard errors.

        Test accuracy rises with m_inv, so this leaves a search over m_spur alone.
        """
        weights = self.errors**-2
        target = np.asarray(offset) * np.sqrt(weights.sum())
        shape = np.broadcast_shapes(m_spur.shape, target.shape)
        low, high = (np.full(shape, end) for end in M_RANGE)
        for _ in range(steps):
            middle = np.sqrt(low * high)
            over = self.residuals(middle, m_spur) @ weights >= target
            low, high = np.where(over, low, middle), np.where(over, middle, high)
        return np.sqrt(low * high)
