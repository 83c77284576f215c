"""Name each run of EIIL after its reference, so that one table can hold them side by side."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from spurious.runs.results import frames
from spurious.runs.store import Record


def frame(records: Sequence[Record]) -> pd.DataFrame:
    """``results.frame``, with the variants' names as methods."""
    return frames.frame(records).assign(method=[name(record["spec"]) for record in records])


def name(spec: dict[str, Any]) -> str:
    """Plain ``eiil`` and ``vae-eiil`` are Li et al.'s: a converged ERM, and a Gaussian decoder."""
    method, options = spec["method"], spec["options"]
    if method == "eiil" and options["reference_epochs"] < spec["epochs"]:
        return "eiil-early"
    if method == "vae-eiil" and "decoder" not in options:
        return "vae-eiil-bernoulli"
    if method == "vae-eiil" and "layers" in options:
        return "vae-eiil-conv"
    return method
