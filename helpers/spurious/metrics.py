"""Accuracy per group, with exact intervals. A group is a (label, attribute) pair."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv


def exact_interval(correct: int, count: int, level: float = 0.95) -> tuple[float, float]:
    """The Clopper-Pearson interval for a proportion; [0, 1] when there are no rows."""
    if not 0 <= correct <= count:
        raise ValueError(f"correct must be between 0 and count, not {correct} of {count}")
    tail = (1 - level) / 2
    low = betaincinv(correct, count - correct + 1, tail) if correct else 0
    high = betaincinv(correct + 1, count - correct, 1 - tail) if correct < count else 1
    return float(low), float(high)


def group_report(
    label: ArrayLike,
    prediction: ArrayLike,
    attribute: ArrayLike,
    *,
    labels: Sequence[Any] | None = None,
    attributes: Sequence[Any] | None = None,
) -> dict[str, Any]:
    """Overall, group-mean and worst-group accuracy, and each group's count and 95% interval.

    ``labels`` and ``attributes`` name the values to report, so that an absent group still has a
    row. Its accuracy is None, and it plays no part in the mean or the worst.
    """
    label, prediction, attribute = map(np.asarray, (label, prediction, attribute))
    if not label.shape == prediction.shape == attribute.shape or label.ndim != 1 or not label.size:
        raise ValueError("label, prediction and attribute need one value for each of the same rows")
    right = label == prediction
    groups: list[dict[str, Any]] = []
    for y, a in product(
        labels or np.unique(label).tolist(), attributes or np.unique(attribute).tolist()
    ):
        hits = right[(label == y) & (attribute == a)]
        correct, count = int(hits.sum()), hits.size
        low, high = exact_interval(correct, count)
        accuracy = correct / count if count else None
        groups.append(
            {
                "label": y,
                "attribute": a,
                "count": count,
                "accuracy": accuracy,
                "low": low,
                "high": high,
            }
        )
    accuracies = [group["accuracy"] for group in groups if group["count"]]
    return {
        "accuracy": float(right.mean()),
        "group_mean_accuracy": float(np.mean(accuracies)),
        "worst_group_accuracy": min(accuracies),
        "groups": groups,
    }


def reweighted_accuracy(report: dict[str, Any], sizes: Sequence[float]) -> float:
    """The accuracy if the report's groups had these sizes, such as those of the training set."""
    pairs = [(g["accuracy"], size) for g, size in zip(report["groups"], sizes, strict=True) if size]
    if any(accuracy is None for accuracy, _ in pairs):
        raise ValueError("a group with no measured rows cannot be given any weight")
    return sum(accuracy * size for accuracy, size in pairs) / sum(sizes)
