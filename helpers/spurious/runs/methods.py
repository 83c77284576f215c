"""The methods and models by name. This file needs no torch, so a spec can be checked without it."""

from importlib import import_module
from typing import Any, NamedTuple


class MethodEntry(NamedTuple):
    """Where a method's class is within ``spurious.learn.methods``, and its default options."""

    path: str | None
    options: dict[str, float]

    def create(self, options: dict[str, float]) -> Any:
        module, name = str(self.path).split(":")
        return getattr(import_module(f"spurious.learn.methods.{module}"), name)(**options)


METHODS = {
    "logistic": MethodEntry(None, {"C": 1.0}),
    "erm": MethodEntry("erm:ERM", {}),
    "separability": MethodEntry("separability:Separability", {"weight": 1.0}),
    "group-dro": MethodEntry("group_dro:GroupDRO", {"eta": 0.01, "adjustment": 0.0}),
    "group-dro-memoryless": MethodEntry("group_dro_memoryless:MemorylessGroupDRO", {"eta": 0.01}),
}
PRETRAINABLE = ("resnet18", "vgg16", "alexnet")
MODELS = ("linear", "mlp", "small-cnn", *PRETRAINABLE)
