"""The methods and models by name. This file needs no torch, so a spec can be checked without it."""

from importlib import import_module
from typing import Any, NamedTuple


class MethodEntry(NamedTuple):
    """Where a method's class is within ``spurious.learn.methods``, and its default options.

    An option whose default is an int takes whole numbers. With a ``reference``, that method is run
    first, and the class is trained on the environments inferred from it.
    """

    path: str | None
    options: dict[str, float]
    reference: str | None = None

    def create(self, options: dict[str, float] | None = None) -> Any:
        module, name = str(self.path).split(":")
        earlier = {**INFERENCE, **METHODS[self.reference].options} if self.reference else {}
        own = {
            key: type(default)((options or {}).get(key, default))
            for key, default in self.options.items()
            if key not in earlier
        }
        return getattr(import_module(f"spurious.learn.methods.{module}"), name)(**own)


PENALTY = {"penalty_weight": 10.0, "warmup": 0.4}
VAE = {"classifier_weight": 10.0, "spurious_dims": 1, "latent_dims": 20}
INFERENCE = {"reference_epochs": 5, "inference_steps": 0}  # 0 steps: the closed form

METHODS = {
    "logistic": MethodEntry(None, {"C": 1.0}),
    "erm": MethodEntry("erm:ERM", {}),
    "separability": MethodEntry("separability:Separability", {"weight": 1.0}),
    "group-dro": MethodEntry("group_dro:GroupDRO", {"eta": 0.01, "adjustment": 0.0}),
    "group-dro-memoryless": MethodEntry("group_dro_memoryless:MemorylessGroupDRO", {"eta": 0.01}),
    "irm": MethodEntry("irm:IRM", PENALTY),
    "eiil": MethodEntry("irm:IRM", PENALTY | INFERENCE, "erm"),
    "vae-eiil": MethodEntry("irm:IRM", PENALTY | INFERENCE | VAE, "vae"),
    "oracle-eiil": MethodEntry("irm:IRM", PENALTY | INFERENCE, "oracle"),
    "disent": MethodEntry(
        "disent:DisEnt", {"bias_weight": 10.0, "swap_weight": 1.0, "swap_from": 0.2, "decay": 0.5}
    ),
    "zin": MethodEntry("zin:ZIN", PENALTY | {"splitter_lr": 0.001}),
    # The same environments as irm, eiil and vae-eiil, with no penalty.
    "balanced": MethodEntry("balanced:Balanced", {}),
    "erm-balanced": MethodEntry("balanced:Balanced", dict(INFERENCE), "erm"),
    "vae-balanced": MethodEntry("balanced:Balanced", INFERENCE | VAE, "vae"),
    # Reference models. The oracle is trained to predict the attribute.
    "vae": MethodEntry("vae:VAE", VAE),
    "oracle": MethodEntry("erm:ERM", {}),
}
REFERENCES = {entry.reference for entry in METHODS.values()} - {None}
PRETRAINABLE = ("resnet18", "vgg16", "alexnet")
MODELS = ("linear", "mlp", "small-cnn", *PRETRAINABLE)


def check_options(method: str, options: dict[str, float]) -> None:
    for name, value in options.items():
        if isinstance(METHODS[method].options[name], int) and not float(value).is_integer():
            raise ValueError(f"{name} must be a whole number, not {value:g}")
        if name in ("C", "reference_epochs", "spurious_dims", "splitter_lr") and value <= 0:
            raise ValueError(f"the option {name} must be greater than 0")
        if name in ("warmup", "swap_from") and value > 1:
            raise ValueError(f"{name} is a share of the training steps, from 0 to 1")
    if options.get("spurious_dims", 0) >= options.get("latent_dims", 1):
        raise ValueError("spurious_dims must be less than latent_dims, which counts z_s and z_c")
