"""The released names of a reference's spec, and of what is now in ``spurious.learn.stages``."""

from importlib import import_module
from typing import Any

from spurious.runs.spec import RunSpec


def reference_spec(spec: RunSpec) -> RunSpec | None:
    return spec.reference


def __getattr__(name: str) -> Any:
    if name not in ("measures", "overlap", "probes", "with_inferred"):
        raise AttributeError(name)
    return getattr(import_module("spurious.learn.stages"), name)
