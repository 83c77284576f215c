"""Notice a run whose result depends on the moment at which it was stopped."""

from typing import Any

SWING = 0.03


def swing_flag(history: list[dict[str, Any]]) -> dict[str, str]:
    """A flag, if validation accuracy both rose and fell by more than ``SWING`` near the end.

    The end is the last third of the evaluations, but at least three and at most ten of them.
    """
    count = min(max(len(history) // 3, 3), 10)
    last = [entry["validation"]["accuracy"] for entry in history[-count:]]
    changes = [later - earlier for i, earlier in enumerate(last) for later in last[i:]]
    if not changes or min(max(changes), -min(changes)) <= SWING:
        return {}
    return {
        "unsteady": f"validation accuracy still swings by more than {100 * SWING:g} points in the "
        "last evaluations, so a repeat may end far from this result"
    }
