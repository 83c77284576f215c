"""Networks, the training loop and the methods: the only part that imports torch."""

from spurious.learn.loop import Fit, Training, fit
from spurious.learn.methods.base import Batch, Method
from spurious.learn.networks import Network, Output, build_network

__all__ = ["Batch", "Fit", "Method", "Network", "Output", "Training", "build_network", "fit"]
