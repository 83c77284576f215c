"""The methods and models by name. This file needs no torch, so a spec can be checked without it."""

from importlib import import_module
from typing import Any, NamedTuple

from spurious.runs import own_methods, values
from spurious.runs.own_methods import Option, OwnMethod


class MethodEntry(NamedTuple):
    """Where a method's class is within ``spurious.learn.methods``, and its default options.

    An option whose default is an int takes whole numbers. With a ``reference``, that method is run
    first, and the class is trained on the environments inferred from it.
    """

    path: str | None
    options: dict[str, Any]
    reference: str | None = None
    own: OwnMethod | None = None  # in place of a path

    def create(self, options: dict[str, Any] | None = None) -> Any:
        earlier = _earlier(self.reference)
        given = {k: v for k, v in (self.options | (options or {})).items() if k not in earlier}
        for name, value in given.items():
            if self._is_whole(name) and float(value).is_integer():
                given[name] = int(value)
        if self.own:
            return self.own.cls(**given)
        module, name = str(self.path).split(":")
        return getattr(import_module(f"spurious.learn.methods.{module}"), name)(**given)

    def read(self, name: str, value: Any) -> Option | None:
        """An option's value, checked. None stands for a default that a spec leaves out."""
        if self.own and name in self.own.kinds:
            return own_methods.read_option(name, value, self.own.kinds[name], self.options[name])
        if name in CHOICES:
            default = CHOICES[name][0]
            values.check_names(name, [default if value is None else value], CHOICES[name])
            return None if value == default else value
        if (number := values.number(name, value)) < 0:
            raise ValueError(f"the option {name} must not be negative")
        if self._is_whole(name) and not number.is_integer():
            raise ValueError(f"{name} must be a whole number, not {number:g}")
        if name in ("C", "reference_epochs", "spurious_dims", "splitter_lr") and not number:
            raise ValueError(f"the option {name} must be greater than 0")
        if name in ("warmup", "swap_from") and number > 1:
            raise ValueError(f"{name} is a share of the training steps, from 0 to 1")
        if name in ("shrinkage", "balance") and number > 1:
            raise ValueError(f"{name} must be from 0 to 1")
        return number

    def _is_whole(self, name: str) -> bool:
        return ((self.own and self.own.kinds.get(name)) or type(self.options[name])) is int


PENALTY = {"penalty_weight": 10.0, "warmup": 0.4}
# Options that take a name. The first is the default, which a spec leaves out.
CHOICES = {"decoder": ("bernoulli", "gaussian"), "layers": ("auto", "convolutional")}
VAE = {"classifier_weight": 10.0, "spurious_dims": 1, "latent_dims": 20, **dict.fromkeys(CHOICES)}
PLUS = {"weight": 0.1, "shrinkage": 0.1, "balance": 0.3, "margin": 0.8}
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
    "reweight": MethodEntry("reweight:Reweight", {}),
    "subsample": MethodEntry("subsample:Subsample", {}),
    "jtt": MethodEntry("jtt:JTT", {"copies": 50.0} | INFERENCE | {"reference_epochs": 1}, "erm"),
    "dfr": MethodEntry("erm:ERM", {}),  # and then spurious.runs.last_layer
    "separability-plus": MethodEntry("separability_plus:SeparabilityPlus", PLUS),
    "vae-separability-plus": MethodEntry(
        "separability_plus:InferredSeparabilityPlus", PLUS | INFERENCE | VAE, "vae"
    ),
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


def method_entry(method: str) -> MethodEntry:
    """One of ours by its name, or the researcher's own as FILE.py:Class or module:Class."""
    if not own_methods.is_own(method):
        if method.endswith(".py"):
            raise ValueError(f"name the class too, as in {method}:MyLoss")
        values.check_names("method", [method], METHODS)
        return METHODS[method]
    own = own_methods.load(method)
    if reference := own.cls.reference:
        values.check_names("reference", [reference], sorted(map(str, REFERENCES)))
    options = dict.fromkeys(own.kinds) | own.defaults | _earlier(reference)
    return MethodEntry(None, options, reference, own)


def read_options(method: str, defaults: dict[str, Any], given: Any) -> dict[str, Option]:
    """All of a run's options. One whose default is None, or is no plain value, is left out."""
    if not isinstance(given, dict):
        raise ValueError(f"options must map names to values, not {given!r}")
    entry, method = method_entry(method), own_methods.short_name(method)
    if unused := sorted(given.keys() - defaults.keys()):
        takes = ", ".join(defaults) or "no options"
        raise ValueError(f"{method} does not use the option {unused[0]}; it takes {takes}")
    if entry.own and (needed := entry.own.kinds.keys() - entry.own.defaults.keys() - given.keys()):
        raise ValueError(f"{method} needs the option {min(needed)}, which has no default")
    plain = {k: v for k, v in defaults.items() if isinstance(v, int | float | str)}
    options: dict[str, Any] = {k: entry.read(k, v) for k, v in (plain | given).items()}
    options = {k: v for k, v in options.items() if not (k in CHOICES and v is None)}
    if "vae" in (method, entry.reference) and options["spurious_dims"] >= options["latent_dims"]:
        raise ValueError("spurious_dims must be less than latent_dims, which counts z_s and z_c")
    return options


def _earlier(reference: str | None) -> dict[str, Any]:
    """The options of the stages before the method's own."""
    return INFERENCE | METHODS[reference].options if reference else {}
