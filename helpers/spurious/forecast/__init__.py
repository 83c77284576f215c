"""Forecast balanced test accuracy at any training ratio from a few measurements.

``fit`` is appendix I of Wang and Wang (2024), for two points or more. ``band`` adds the sampling
error, and ``from_group_accuracies`` needs only one model.
"""

from spurious.forecast.closed_form import from_group_accuracies
from spurious.forecast.fits import Fit, Forecast, fit
from spurious.forecast.uncertainty import band, binomial_error

__all__ = ["Fit", "Forecast", "band", "binomial_error", "fit", "from_group_accuracies"]
