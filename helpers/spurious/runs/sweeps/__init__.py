"""Many runs: grids of specs, and the machines that do them."""

from spurious.runs.sweeps.local import (
    Outcome,
    Remaining,
    adopt,
    attempt,
    collect,
    remaining,
    slots_for,
    sweep,
)

__all__ = ["Outcome", "Remaining", "adopt", "attempt", "collect", "remaining", "slots_for", "sweep"]
