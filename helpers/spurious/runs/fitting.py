"""Fit a spec's model: scikit-learn for ``logistic``, and the training loop for the rest."""

import warnings
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from spurious.data import GroupedData, Splits, dataset
from spurious.runs import last_layer, references
from spurious.runs.defaults import TRAINING
from spurious.runs.methods import REFERENCES
from spurious.runs.provenance import versions
from spurious.runs.spec import RunSpec

if TYPE_CHECKING:
    from torch import nn

    from spurious import learn
    from spurious.learn.hardware import Hardware

LOGISTIC_VALUES = 500_000_000
LOGISTIC_STEPS = 2000


@dataclass
class Fitted:
    """Predicted classes for the validation and test rows, and how they came about."""

    predictions: dict[str, np.ndarray]
    machine: dict[str, Any]
    history: list[dict[str, Any]] = field(default_factory=list)
    epoch: int | None = None
    diagnostics: dict[str, Any] = field(default_factory=dict)
    flags: dict[str, str] = field(default_factory=dict)
    train_logits: np.ndarray | None = None  # of a model that can serve as a reference


def needs_torch(spec: RunSpec) -> bool:
    return spec.method != "logistic" or spec.features not in (None, "none")


def check_machine(spec: RunSpec, device: str, precision: str) -> None:
    """Refuse a run that this machine cannot do, before any data is built."""
    if not needs_torch(spec):
        return
    if find_spec("torch") is None:
        raise ValueError(
            f'{spec.method} needs PyTorch: run pip install ".[train]" in the project\'s folder, '
            "or use the method logistic"
        )
    from spurious.learn import hardware

    hardware.choose(device, precision)


def load_splits(spec: RunSpec, device: str = "auto", precision: str = "auto") -> Splits:
    """The spec's data, as the features of a frozen backbone if it asks for them."""
    entry = dataset(spec.dataset)
    entry.require()
    splits = entry.build(spec.zeta, spec.seed, **{k: getattr(spec, k) for k in entry.settings})
    if spec.features in (None, "none"):
        return splits
    from spurious.learn.features import frozen_features
    from spurious.learn.hardware import choose

    hardware = choose(device, precision)
    return Splits(
        *(frozen_features(split, str(spec.features), hardware, spec.weights) for split in splits)
    )


def fit_logistic(spec: RunSpec, splits: Splits) -> Fitted:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression
    from threadpoolctl import threadpool_limits

    if (size := prod(splits.train.x.shape)) > LOGISTIC_VALUES:
        raise ValueError(
            f"logistic takes up to {LOGISTIC_VALUES:,} input values, and these data have {size:,}; "
            "use the method erm with the model linear"
        )
    model = LogisticRegression(C=spec.options["C"], max_iter=LOGISTIC_STEPS)
    # On problems this small, the threads of NumPy and SciPy only get in each other's way.
    with (
        threadpool_limits(1),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        model.fit(_flat(splits.train), splits.train.label)
    fitted = Fitted(
        {name: model.predict(_flat(getattr(splits, name))) for name in ("validation", "test")},
        {"device": "cpu", "precision": "float32", "versions": versions("scikit-learn")},
    )
    if model.n_iter_[0] >= LOGISTIC_STEPS:
        fitted.flags["not-converged"] = f"the solver stopped at its limit of {LOGISTIC_STEPS} steps"
    return fitted


def assemble(
    spec: RunSpec, train: GroupedData
) -> tuple["nn.Module", "learn.Method", "learn.Training"]:
    """The spec's untrained network, its method, and the optimiser's settings."""
    from spurious import learn

    method = spec.create_method()
    network = learn.network_for(
        method,
        train,
        spec.model,
        seed=spec.seed,
        pretrained=bool(spec.pretrained),
        weights=spec.weights,
        standardise=dataset(spec.dataset).standardise,
        **({"width": spec.width, "depth": spec.depth} if spec.width else {}),
    )
    settings = {name: value for name in TRAINING if (value := getattr(spec, name)) is not None}
    return network, method, learn.Training(seed=spec.seed, **settings)


def train_network(
    spec: RunSpec,
    splits: Splits,
    hardware: "Hardware | None" = None,
    checkpoint: Path | None = None,
    progress: bool = False,
) -> tuple["nn.Module", "learn.Method", "learn.Fit"]:
    """One stage: the spec's network and method, trained on ``splits`` as they are."""
    from spurious import learn

    if spec.method == "oracle":
        splits = splits._replace(train=replace(splits.train, label=splits.train.attribute))
    network, method, training = assemble(spec, splits.train)
    return (
        network,
        method,
        learn.fit(network, method, splits, training, hardware, checkpoint, progress),
    )


def fit_network(
    spec: RunSpec, splits: Splits, hardware: "Hardware", checkpoint: Path | None, progress: bool
) -> Fitted:
    import torch

    from spurious import learn

    network, method, result = train_network(spec, splits, hardware, checkpoint, progress)
    machine = {
        "device": hardware.name,
        "precision": hardware.precision,
        "threads": torch.get_num_threads(),
        "versions": versions("torch", "torchvision"),
    }
    fitted = Fitted(result.predictions, machine, result.history, result.epoch, method.diagnostics())
    if spec.method in REFERENCES:
        fitted.train_logits = learn.predict(network, splits.train, hardware)[0]
        logits = result.logits | {"train": fitted.train_logits}
        fitted.diagnostics |= references.measures(splits, logits)
    if spec.method == "vae" and not result.diverged:
        means = {k: learn.predict(network, v, hardware)[1] for k, v in splits._asdict().items()}
        dims = int(spec.options["spurious_dims"])
        fitted.diagnostics |= references.probes(splits, result.logits["test"], means, dims)
    if spec.method == "dfr" and not result.diverged:
        means = {k: learn.predict(network, v, hardware)[1] for k, v in splits._asdict().items()}
        fitted.predictions, fitted.diagnostics["C"] = last_layer.refit(
            means, splits.validation, spec.seed
        )
        fitted.history = []  # it describes the network before the refit
    if result.diverged:
        epoch = result.history[-1]["epoch"]
        fitted.flags["diverged"] = f"the loss became NaN or infinite by epoch {epoch}"
    if (applied := fitted.diagnostics.get("applied_share", 1)) < 0.5:
        fitted.flags["term-skipped"] = (
            f"the regularizer was skipped in {1 - applied:.1%} of batches, which lacked a group; "
            "a larger batch_size applies it more often"
        )
    return fitted


def _flat(data: GroupedData) -> np.ndarray:
    x = data.x[:].reshape(len(data), -1)
    return x.astype(np.float32) / 255 if x.dtype == np.uint8 else x
