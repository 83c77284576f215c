"""DFR, of Kirichenko, Izmailov and Wilson (2023): refit the last layer on the validation rows."""

import numpy as np

from spurious.data import GroupedData
from spurious.metrics import group_report

STRENGTHS = (1, 0.7, 0.3, 0.1, 0.07, 0.03, 0.01)  # the values of C that are tried
SUBSAMPLES = 20


def refit(
    features: dict[str, np.ndarray], validation: GroupedData, seed: int
) -> tuple[dict[str, np.ndarray], float]:
    """The predicted classes, and the C with the best worst group.

    Each half of the validation rows is predicted by a fit to the other half, so that the
    validation accuracy stays an honest one. The test rows get a fit to both.
    """
    mean, scale = features["train"].mean(0), features["train"].std(0) + 1e-8
    held, test = ((features[name] - mean) / scale for name in ("validation", "test"))
    rng = np.random.default_rng(seed)
    half = np.empty(len(held), bool)
    half[np.lexsort((rng.random(len(held)), validation.group))] = np.arange(len(held)) % 2

    def crossed(strength: float) -> np.ndarray:
        prediction = np.empty(len(held), int)
        for part in (half, ~half):
            prediction[~part] = _predict(
                held[part], validation.take(part), held[~part], strength, rng, 1
            )
        return prediction

    tried = {strength: crossed(strength) for strength in STRENGTHS}
    best = max(
        tried,
        key=lambda c: group_report(validation.label, tried[c], validation.attribute)[
            "worst_group_accuracy"
        ],
    )
    return {
        "validation": tried[best],
        "test": _predict(held, validation, test, best, rng, SUBSAMPLES),
    }, best


def _predict(
    x: np.ndarray,
    rows: GroupedData,
    new: np.ndarray,
    strength: float,
    rng: np.random.Generator,
    repeats: int,
) -> np.ndarray:
    """The mean of L1 logistic regressions on subsamples with equal groups."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.multiclass import OneVsRestClassifier

    members = [np.flatnonzero(rows.group == g) for g in np.unique(rows.group)]
    size, scores = min(map(len, members)), np.zeros(1)
    model = OneVsRestClassifier(
        LogisticRegression(C=strength, l1_ratio=1, solver="liblinear", tol=1e-3, random_state=0)
    )
    for _ in range(1 if size * len(members) == len(x) else repeats):
        chosen = np.concatenate([rng.permutation(group)[:size] for group in members])
        scores = scores + model.fit(x[chosen], rows.label[chosen]).decision_function(new)
    return model.classes_[scores.argmax(1) if scores.ndim == 2 else (scores > 0).astype(int)]
