"""Draw the README's picture: python book/_ext/picture.py"""

from pathlib import Path

from spurious import theory
from spurious.figures import Axis, Line, Plot
from spurious.figures.gaussian import ACCURACY, Z_INV, Z_SPUR, boundary, cloud, zeta_axis, zeta_grid
from spurious.figures.still import matplotlib_figure, png

zetas = zeta_grid(0.999)
rule = boundary([2**0.5, 6**0.5 * theory.optimal_tau(2, 6, 0.95)])
figure = matplotlib_figure(
    [
        Plot(
            *cloud(2, 6, 0.95),
            rule,
            x=Axis("true feature", Z_INV.range),
            y=Axis("shortcut", Z_SPUR.range),
        ),
        Plot(
            Line(zetas, theory.accuracy(2, 6, zetas, zetas), "in training", "train"),
            Line(zetas, theory.accuracy(2, 6, zetas), "once the shortcut is useless", "test"),
            x=zeta_axis(0.999),
            y=ACCURACY,
        ),
    ]
)
(Path(__file__).parents[1] / "_static" / "shortcut.png").write_bytes(png(figure))
