"""A real model with a shortcut, from the embedded digits, to try the audit and the planner on."""

import numpy as np
import pandas as pd

from spurious import data
from spurious.audit import probes
from spurious.logistic import fit_logistic


def digits(zeta: float = 0.99, seed: int = 0) -> dict[str, np.ndarray]:
    """The arrays of an .npz for ``plan``: a 3 or a 5, above a second digit that is the shortcut."""
    splits = data.load("mini-mnist-3v5", zeta, seed)
    parts = {"train": splits.train, "test": splits.test}
    return {
        "x": np.concatenate([part.x[:].reshape(len(part), -1) for part in parts.values()]),
        "label": np.array(["three", "five"])[np.concatenate([p.label for p in parts.values()])],
        "attribute": np.array(["3 below", "5 below"])[
            np.concatenate([p.attribute for p in parts.values()])
        ],
        "split": np.repeat(list(parts), list(map(len, parts.values()))),
    }


def predictions(zeta: float = 0.99, seed: int = 0) -> pd.DataFrame:
    """A linear model's predictions for the test rows of ``digits``, as a table for ``audit``."""
    arrays = digits(zeta, seed)
    train = arrays["split"] == "train"
    x = probes.scaled(arrays["x"], train)
    model = fit_logistic(x[train], arrays["label"][train], max_iter=500)
    columns = {name: arrays[name][~train] for name in ("label", "attribute")}
    return pd.DataFrame(columns | {"prediction": model.predict(x[~train])})
