"""The book's figures. Describe a ``Plot``, then ``show`` it, or ``explore`` it with sliders."""

from spurious.figures.display import explore, show
from spurious.figures.marks import Axis, Band, Guide, Heatmap, Line, Plot, Points
from spurious.figures.sliders import Slider
from spurious.figures.text import num, pct, source, table

__all__ = [
    "Axis",
    "Band",
    "Guide",
    "Heatmap",
    "Line",
    "Plot",
    "Points",
    "Slider",
    "explore",
    "num",
    "pct",
    "show",
    "source",
    "table",
]
