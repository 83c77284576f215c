"""What a group report says about the shortcut, and how far it can be trusted."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from spurious.metrics import reweighted_accuracy
from spurious.tabular.cells import meaning

Report = dict[str, Any]
SMALL, WIDE = 30, 0.2  # a group with fewer rows, or with a wider interval, is too small to judge


def shortcut(
    correct: np.ndarray, counts: np.ndarray, labels: Sequence[str], attributes: Sequence[str]
) -> Report:
    """The correlation ratio, and the accuracy on the rows where the attribute helps or misleads.

    An attribute value points to the class in which it is commonest. The ratio is the mean over
    the classes of the share of rows whose attribute points to them. For two classes and two
    values it is the theory's ζ. It is 1 / classes if the attribute says nothing.
    """
    present = counts.sum(1) > 0
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    pointed = shares.argmax(0)
    agrees = pointed == np.arange(len(counts))[:, None]
    ratio, chance = float(shares[agrees].sum() / present.sum()), 1 / int(present.sum())
    found: Report = {"correlation_ratio": ratio, "correlation_ratio_if_independent": chance}
    is_linked = ratio > chance + 1e-12
    found["points_to"] = {
        a: labels[y] for a, y in zip(attributes, pointed, strict=True) if is_linked
    }
    for name, cells in (("agreeing_accuracy", agrees), ("conflicting_accuracy", ~agrees)):
        rows = counts[cells].sum()
        found[name] = float(correct[cells].sum() / rows) if rows and is_linked else None
    return found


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
    return reweighted_accuracy(report, sizes)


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
        f"({report['correlation_ratio_if_independent']:.0%} is no correlation)",
    }
    return [(text, report[key]) for key, text in names.items() if report.get(key) is not None]


def _key(label: Any, attribute: Any) -> tuple:
    return (meaning(str(label)), *map(meaning, str(attribute).split("&")))


def _some(names: list[str]) -> str:
    if len(names) > 6:
        return f"{', '.join(names[:6])} and {len(names) - 6:,} more groups"
    return ", ".join(names)
