"""Let one process at a time do a piece of work, on any machine that shares the folder."""

from pathlib import Path

from filelock import SoftFileLease, Timeout

# The holder renews its lease while it lives. Unlike flock, that works on every cluster's file
# system, and the lease of a node that has died runs out after this many seconds.
LEASE_SECONDS = 60.0


def lease(path: Path) -> SoftFileLease:
    """Use it in a ``with`` block, which waits for its turn."""
    path.parent.mkdir(parents=True, exist_ok=True)
    marker = path.with_name(f"{path.name}.lease")
    return SoftFileLease(marker, lease_duration=LEASE_SECONDS, poll_interval=0.2)


def is_held(path: Path) -> bool:
    try:
        with lease(path).acquire(blocking=False):
            return False
    except Timeout:
        return True
