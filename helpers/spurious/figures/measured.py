"""Plots of measured runs. Points are means over seeds, and bars span the lowest to the highest."""

import numpy as np
import pandas as pd

from spurious.figures.marks import Axis, Band, Line, Mark, Plot, Points
from spurious.runs.curves import Curve, by_ratio

FIGURE_NAMES = {
    "accuracy": "balanced test accuracy",
    "worst_group_accuracy": "worst-group accuracy",
}


def forecast_plot(curve: Curve, title: str = "") -> Plot:
    """Measurements, every fit's curve, and the 90% band from the fitted points' sampling error."""
    measured = curve.measured
    marks: list[Mark] = []
    if curve.can_forecast:
        ends = 1 - measured["actual_zeta"]
        zetas = 1 - np.geomspace(max(ends.max(), 0.5), ends.min(), 60)
        first, *others = curve.forecast.fits
        marks += [
            Band(zetas, *curve.band(zetas), "90% band"),
            Line(zetas, first.predict(zetas), "forecast"),
        ]
        marks += [Line(zetas, fit.predict(zetas), "another exact fit", "other") for fit in others]
    fitted = measured["fitted"] & curve.can_forecast
    marks.append(_points(measured[~fitted], "measured", curve.runs["method"].iloc[0]))
    marks.append(_points(measured[fitted], "measured and fitted", "marker", 11))
    y = Axis(FIGURE_NAMES["accuracy"], percent=True)
    return Plot(
        *marks, x=Axis("training ratio ζ", scale="zeta"), y=y, title=title, note=curve.describe()
    )


def methods_plot(
    runs: pd.DataFrame,
    figure: str = "accuracy",
    title: str = "",
    limits: tuple[float, float] | None = None,
) -> Plot:
    """One figure against ζ, for each method in ``runs``."""
    marks: list[Mark] = []
    for method, rows in runs.groupby("method", sort=False):
        table = by_ratio(rows, figure).query("actual_zeta < 1")
        marks += [
            Line(table["actual_zeta"], table["mean"], role=method, width=1.2),
            _points(table, method, method),
        ]
    y = Axis(FIGURE_NAMES[figure], limits, percent=True)
    return Plot(*marks, x=Axis("training ratio ζ", scale="zeta"), y=y, title=title)


def _points(table: pd.DataFrame, label: str, role: str, size: float = 8) -> Points:
    return Points(
        table["actual_zeta"], table["mean"], label, role, size, table["low"], table["high"]
    )
