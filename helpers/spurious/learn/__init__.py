"""Networks, the training loop and the methods: the only part that imports torch."""

from spurious.learn.loop import Fit, fit, network_for, predict
from spurious.learn.methods.base import Batch, Factors, Method, Task
from spurious.learn.networks import Network, Output, build_network
from spurious.learn.steps import Training

__all__ = [
    "Batch",
    "Factors",
    "Fit",
    "Method",
    "Network",
    "Output",
    "Task",
    "Training",
    "build_network",
    "fit",
    "network_for",
    "predict",
]
