"""What a group report says about the shortcut, and how far it can be trusted."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.special import chdtrc

from spurious.metrics import reweighted_accuracy
from spurious.tabular.cells import meaning

Report = dict[str, Any]
BY_CHANCE = 0.001  # how seldom an imbalance must arise by chance for us to name its direction
SMALL, WIDE = 30, 0.2  # a group with fewer rows, or with a wider interval, is too small to judge


def shortcut(
    correct: np.ndarray,
    counts: np.ndarray,
    labels: Sequence[str],
    attributes: Sequence[str],
    mix: np.ndarray | None = None,
) -> Report:
    """The correlation ratio, and the accuracy on the rows where the attribute helps or misleads.

    An attribute value points to the class in which it is commonest. The ratio is the mean over
    the classes of the share of rows whose attribute points to them. For two classes and two
    values it is the theory's ζ. It is 1 / classes if the attribute says nothing.

    Which way it points is taken from the ``mix``, or else from these counts if chance does not
    explain them. A balanced test set says nothing of it.
    """
    classes = int((counts.sum(1) > 0).sum())
    ratio = float(_shares(counts).max(0).sum() / classes)
    found: Report = {"correlation_ratio": ratio, "correlation_ratio_if_independent": 1 / classes}
    if mix is not None and _dependence(mix)[0] > 1e-9:
        is_linked, pointed = True, _shares(mix).argmax(0)
    else:
        statistic, freedom = _dependence(counts)
        is_linked = freedom > 0 and chdtrc(freedom, statistic) < BY_CHANCE
        pointed = _shares(counts).argmax(0)
    agrees = pointed == np.arange(len(counts))[:, None]
    found["points_to"] = {
        a: labels[y] for a, y in zip(attributes, pointed, strict=True) if is_linked
    }
    for name, cells in (("agreeing_accuracy", agrees), ("conflicting_accuracy", ~agrees)):
        rows = counts[cells].sum()
        found[name] = float(correct[cells].sum() / rows) if rows and is_linked else None
    return found


def _shares(counts: np.ndarray) -> np.ndarray:
    totals = counts.sum(1, keepdims=True)
    return counts / np.where(totals > 0, totals, 1)


def _dependence(counts: np.ndarray) -> tuple[float, int]:
    """Pearson's χ² for a table of counts, and its degrees of freedom."""
    counts = counts[counts.any(1)][:, counts.any(0)]
    expected = np.outer(counts.sum(1), counts.sum(0)) / counts.sum()
    rows, columns = counts.shape
    return float(((counts - expected) ** 2 / expected).sum()), (rows - 1) * (columns - 1)


def read_mix(texts: Sequence[str]) -> dict[str, float]:
    """From texts of the form LABEL:ATTRIBUTE=SIZE."""
    mix = {}
    for text in texts:
        group, _, size = text.rpartition("=")
        try:
            mix[group] = float(size.rstrip("% "))
        except ValueError:
            raise ValueError(
                f"{text!r} must have the form LABEL:ATTRIBUTE=SIZE, as in cow:beach=0.05"
            ) from None
    return mix


def mix_accuracy(report: Report, mix: Mapping[Any, float]) -> float:
    """The accuracy if the groups had these sizes. A group that is not named has none."""
    return reweighted_accuracy(report, mix_sizes(report, mix))


def mix_sizes(report: Report, mix: Mapping[Any, float]) -> list[float]:
    places = {_key(g["label"], g["attribute"]): i for i, g in enumerate(report["groups"])}
    sizes = [0.0] * len(places)
    for group, size in mix.items():
        ways = (
            [_key(group[0], " & ".join(map(str, group[1:])))]
            if isinstance(group, tuple)
            else [_key(group[:i], group[i + 1 :]) for i, c in enumerate(str(group)) if c == ":"]
        )
        if not (found := [places[way] for way in ways if way in places]):
            known = ", ".join(name(g) for g in report["groups"][:8])
            raise ValueError(
                f"the mix names {group!r}, which is not a group. Groups are written like {known}"
            )
        if not 0 <= size < np.inf:
            raise ValueError(f"the mix gives {group} the size {size}, which must be 0 or more")
        if size and not report["groups"][found[0]]["count"]:
            raise ValueError(f"the mix needs {group}, which has no rows to measure")
        sizes[found[0]] += size
    if not sum(sizes):
        raise ValueError("the mix must give some group a size above 0")
    return sizes


def heading(report: Report) -> str:
    """What a group's attribute is a value of."""
    return "attribute" if report.get("overlapping") else " & ".join(report["attributes"])


def name(group: Report) -> str:
    return f"{group['label']}:{group['attribute']}"


def is_small(group: Report) -> bool:
    return group["count"] < SMALL or group["high"] - group["low"] > WIDE


def warnings(report: Report) -> list[str]:
    found = []
    if report["rows_missing"]:
        where = ", ".join(f"{count:,} in {column}" for column, count in report["missing"].items())
        found.append(
            f"{report['rows_missing']:,} of {report['rows']:,} rows have missing values and are "
            f"left out: {where}."
        )
    if empty := [name(g) for g in report["groups"] if not g["count"]]:
        found.append(
            f"No rows in {_some(empty)}. The group-mean and worst-group accuracy cannot count them."
        )
    if small := [
        f"{name(g)} (n = {g['count']})" for g in report["groups"] if g["count"] and is_small(g)
    ]:
        found.append(
            f"Too small to judge: {_some(small)}. About 100 labelled rows of a group give its "
            "accuracy to ±10 points."
        )
    return found


def headline(report: Report) -> list[tuple[str, float]]:
    """The main figures, each under a name that says what it is."""
    worst = min((g for g in report["groups"] if g["count"]), key=lambda g: g["accuracy"])
    names = {
        "accuracy": "Overall accuracy (every row counts equally)",
        "group_mean_accuracy": "Group-mean accuracy (every group counts equally)",
        "worst_group_accuracy": f"Worst-group accuracy ({name(worst)})",
        "mix_accuracy": "Accuracy at the mix of groups that you gave",
        "agreeing_accuracy": "Accuracy where the attribute points to the label",
        "conflicting_accuracy": "Accuracy where it points to another class",
        "correlation_ratio": "Correlation ratio in these rows "
        f"({report.get('correlation_ratio_if_independent', 0):.0%} is no correlation)",
    }
    return [(text, report[key]) for key, text in names.items() if report.get(key) is not None]


def _key(label: Any, attribute: Any) -> tuple:
    return (meaning(str(label)), *map(meaning, str(attribute).split("&")))


def _some(names: list[str]) -> str:
    if len(names) > 6:
        return f"{', '.join(names[:6])} and {len(names) - 6:,} more groups"
    return ", ".join(names)
