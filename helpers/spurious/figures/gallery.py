"""Sample images from each group of a data set."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from spurious.data import GroupedData
from spurious.figures.display import Still


def gallery(datasets: Mapping[str, GroupedData], caption: str, per_group: int = 2) -> Still:
    """A row for each data set and a column for each group. Six channels show as two images."""
    figure = Figure(figsize=(6.4, 0.3 + 1.65 * len(datasets)), layout="constrained")
    grid = figure.subplots(len(datasets), 4, squeeze=False)
    for row, (name, data) in zip(grid, datasets.items(), strict=True):
        row[0].set_ylabel(name, fontsize=12)
        for axes, group in zip(row, (3, 2, 1, 0), strict=True):
            axes.set(xticks=[], yticks=[], frame_on=False)
            if len(images := data.x[np.flatnonzero(data.group == group)[:per_group]]):
                axes.imshow(np.hstack(list(map(_picture, images))), cmap="gray", vmin=0, vmax=255)
    for axes, (label, attribute) in zip(grid[0], ((1, 1), (1, 0), (0, 1), (0, 0)), strict=True):
        kind = "majority" if label == attribute else "minority"
        axes.set_title(f"y = {label}, a = {attribute}\n{kind}", fontsize=12)
    description = (
        f"Sample images, with a row for each of {', '.join(datasets)}. The four columns are the "
        "groups: label and attribute agree in the first and last, and differ in the middle two."
    )
    return Still(figure, caption, description=description)


def _picture(image: np.ndarray) -> np.ndarray:
    stacked = np.concatenate(np.split(image, max(len(image) // 3, 1)), axis=1)
    return np.pad(stacked.transpose(1, 2, 0), ((0, 0), (1, 1), (0, 0)), constant_values=255)
