"""The stages before and after a method's loss: what each is given, and the usual ones."""

from spurious.learn.stages.given import After, Before, Examples, Final
from spurious.learn.stages.inference import infer_environments, with_inferred
from spurious.learn.stages.measures import measures, overlap, probes

__all__ = [
    "After",
    "Before",
    "Examples",
    "Final",
    "infer_environments",
    "measures",
    "overlap",
    "probes",
    "with_inferred",
]
