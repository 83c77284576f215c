"""Fit a sparse last layer to rows whose groups are known, giving each group as many rows."""

from typing import NamedTuple

import numpy as np

from spurious.data import GroupedData
from spurious.logistic import fit_logistic

STRENGTHS = (1, 0.7, 0.3, 0.1, 0.07, 0.03, 0.01)  # the values of C that are tried
SUBSAMPLES = 20
NEVER = -1e9  # the logit of a class that has no rows


class LastLayer(NamedTuple):
    """``crossed`` predicts each half of the rows by a fit to the other half."""

    weight: np.ndarray
    bias: np.ndarray
    strength: float
    crossed: np.ndarray


def balanced_last_layer(
    embedding: np.ndarray, label: np.ndarray, group: np.ndarray, like: np.ndarray, seed: int
) -> LastLayer:
    """L1 logistic regression, with the C whose crossed predictions have the best worst group.

    Each column is standardised by the embeddings ``like``, and the layer includes that step.
    """
    mean, scale = like.mean(0), like.std(0) + 1e-8
    x, rng = (embedding - mean) / scale, np.random.default_rng(seed)
    half = np.empty(len(x), bool)
    half[np.lexsort((rng.random(len(x)), group))] = np.arange(len(x)) % 2

    def fit(rows: np.ndarray, strength: float, repeats: int) -> tuple[np.ndarray, np.ndarray]:
        members = [np.flatnonzero(rows & (group == g)) for g in np.unique(group[rows])]
        size = min(map(len, members))
        layers = []
        for _ in range(1 if size * len(members) == rows.sum() else repeats):
            chosen = np.concatenate([rng.permutation(member)[:size] for member in members])
            layers.append(_one_against_rest(x[chosen], label[chosen], label.max() + 1, strength))
        layer = np.mean(layers, 0)
        return layer[:, :-1], layer[:, -1]

    def crossed(strength: float) -> np.ndarray:
        prediction = np.empty(len(x), int)
        for part in (half, ~half):
            weight, bias = fit(part, strength, 1)
            prediction[~part] = (x[~part] @ weight.T + bias).argmax(1)
        return prediction

    def worst_group(prediction: np.ndarray) -> float:
        return min((prediction == label)[group == g].mean() for g in np.unique(group))

    tried = {strength: crossed(strength) for strength in STRENGTHS}
    best = max(tried, key=lambda strength: worst_group(tried[strength]))
    weight, bias = fit(np.ones(len(x), bool), best, SUBSAMPLES)
    return LastLayer(weight / scale, bias - weight @ (mean / scale), best, tried[best])


def refit(
    features: dict[str, np.ndarray], validation: GroupedData, seed: int
) -> tuple[dict[str, np.ndarray], float]:
    """The same from each split's features: the predicted classes, and the chosen C."""
    layer = balanced_last_layer(
        features["validation"], validation.label, validation.group, features["train"], seed
    )
    test = (features["test"] @ layer.weight.T + layer.bias).argmax(1)
    return {"validation": layer.crossed, "test": test}, layer.strength


def _one_against_rest(x: np.ndarray, y: np.ndarray, classes: int, strength: float) -> np.ndarray:
    """A row for each class: its weights, and then its bias. Of two classes, the first stays 0."""
    layer, present = np.zeros((classes, x.shape[1] + 1)), np.unique(y)
    layer[np.setdiff1d(range(classes), present), -1] = NEVER
    for name in present if len(present) > 2 else present[1:]:
        model = fit_logistic(
            x, y == name, C=strength, l1_ratio=1, solver="liblinear", tol=1e-3, random_state=0
        )
        layer[name] = [*model.coef_[0], *model.intercept_]
    return layer
