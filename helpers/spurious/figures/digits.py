"""Pictures of coloured digits, and of a VAE's latent space."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from spurious.data import GroupedData
from spurious.data.colored_mnist import COLOURS
from spurious.figures.display import Still
from spurious.figures.text import to_mathtext

# Colored MNIST I has two channels. We show them in colours that every reader can tell apart.
TWO_COLOURS = np.array([[0.9, 0.62, 0], [0.34, 0.71, 0.91]])


def strips(rows: Mapping[str, np.ndarray], caption: str) -> Still:
    """A titled row of pictures for each array, which holds uint8 values or values from 0 to 1."""
    columns = max(map(len, rows.values()))
    figure = Figure(figsize=(6.4, len(rows) * (6.4 / columns + 0.36)), layout="constrained")
    grid = figure.subplots(len(rows), squeeze=False)[:, 0]
    for axes, (title, images) in zip(grid, rows.items(), strict=True):
        strip = np.hstack(list(np.moveaxis(images, 1, -1))) / (255 if images.dtype == "u1" else 1)
        axes.imshow((strip @ TWO_COLOURS if strip.shape[2] == 2 else strip).clip(0, 1))
        axes.set(xticks=[], yticks=[], frame_on=False)
        axes.set_title(to_mathtext(title), fontsize=13, loc="left")
    return Still(figure, caption, description=f"Rows of coloured digits: {'; '.join(rows)}.")


def latent_space(parts: Mapping[str, np.ndarray], data: GroupedData, caption: str) -> Still:
    """Two coordinates of each part: on the left painted by colour, on the right marked by digit."""
    figure = Figure(figsize=(6.4, 3.2 * len(parts)), layout="constrained")
    grid = figure.subplots(len(parts), 2, squeeze=False)
    for (left, right), (name, z) in zip(grid, parts.items(), strict=True):
        left.scatter(*z.T, s=12, c=COLOURS[data.attribute], edgecolors="0.3", linewidths=0.2)
        for digit in range(data.classes):
            points = z[data.label == digit].T
            right.scatter(*points, s=34, marker=f"${digit}$", color=f"C{digit}", linewidths=0.2)
        for axes, view in ((left, "colour"), (right, "digit")):
            axes.set(xticks=[], yticks=[])
            axes.set_title(to_mathtext(f"{name}, by {view}"), fontsize=13)
    description = (
        f"Scatter plots of {' and '.join(parts)}. Each is shown twice: with its points painted by "
        "the picture's colour, and marked by its digit."
    )
    return Still(figure, caption, description=description)
