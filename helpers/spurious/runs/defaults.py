"""The settings that a data set, method and model use, and the default of each."""

from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from pydantic import TypeAdapter, ValidationError

from spurious import data
from spurious.runs import values
from spurious.runs.methods import MODELS, PRETRAINABLE, method_entry

TRAINING: dict[str, Any] = {
    "epochs": 15,
    "batch_size": 256,
    "lr": 0.01,
    "momentum": 0.9,
    "weight_decay": 5e-4,
    "selection": "last",
    "optimiser": None,  # SGD
}
VAE_TRAINING = TRAINING | {"epochs": 5, "lr": 0.001, "weight_decay": 0.0, "optimiser": "adam"}


@cache
def _recipes() -> dict[str, Any]:
    return yaml.safe_load(Path(__file__).with_name("recipes.yaml").read_bytes())


def defaults_for(dataset: str, method: str, model: str | None) -> dict[str, Any]:
    """A default of None marks a setting that may be given, but is left out of a spec otherwise."""
    entry = data.dataset(dataset)
    chosen = method_entry(method)
    recipe = _recipes().get(dataset, {}) if model in (None, "mlp", "linear", "vae") else {}
    own = recipe.get("methods", {}).get(method, {})
    options = chosen.options
    tunable = options.keys() - chosen.own.kinds.keys() if chosen.own else options
    tuned = {k: v for k, v in recipe.get("options", {}).items() if k in tunable}
    base = {"zeta": entry.zeta, "seed": 0, **entry.settings}
    base["options"] = options | tuned | own.get("options", {})
    if method == "vae":
        if model not in (None, "vae"):
            raise ValueError(f"vae is a model of its own, and does not use {model}")
        return VAE_TRAINING | own | base | {"model": "vae"}
    values.check_names("model", [model] if model else [], MODELS)
    if method == "logistic":
        if model not in (None, "linear"):
            raise ValueError(f"logistic is a linear model; to train {model}, use the method erm")
        return base | {"model": "linear", "features": None, "weights": None}

    found = TRAINING | {"model": entry.model, "features": None}
    found |= {"width": None, "depth": None} | recipe.get("settings", {}) | own | base
    found["model"] = model or found["model"]
    if found["model"] != "mlp":
        del found["width"], found["depth"]
    if found["model"] not in ("linear", "mlp"):
        del found["features"]
    if found["model"] in PRETRAINABLE:
        found["pretrained"] = True
    if "pretrained" in found or "features" in found:
        found["weights"] = None
    return found


def pretrained_backbone(model: str, pretrained: Any, features: str | None) -> str | None:
    """The backbone whose ImageNet weights a run loads, to train it or to keep it frozen."""
    if model in PRETRAINABLE:
        with suppress(ValidationError):  # the spec explains a value that is no boolean
            if not TypeAdapter(bool).validate_python(pretrained):
                return None
        return model
    return None if features == "none" else features
