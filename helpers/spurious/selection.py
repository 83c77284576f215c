"""The rules that pick which epoch of a run to report."""

from typing import Any

# rule: the split and the figure that it maximises
RULES = {
    "last": None,
    "best-validation": ("validation", "accuracy"),
    "best-validation-worst-group": ("validation", "worst_group_accuracy"),
    # Only for rereading a finished run. No spec can name it.
    "oracle-best-test": ("test", "accuracy"),
}


def select(history: list[dict[str, Any]], rule: str) -> dict[str, Any]:
    """The entry of ``history`` that the rule picks, the earliest among equals."""
    if (target := RULES[rule]) is None:
        return history[-1]
    split, figure = target
    return max(history, key=lambda entry: entry[split][figure])
