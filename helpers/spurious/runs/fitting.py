"""Fit a spec's model: scikit-learn for ``logistic``, and the training loop for the rest."""

import warnings
from dataclasses import dataclass, field
from importlib.util import find_spec
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from spurious.data import GroupedData, Splits, dataset
from spurious.runs.methods import METHODS
from spurious.runs.provenance import versions
from spurious.runs.spec import TRAINING, RunSpec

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


def check_machine(spec: RunSpec, device: str, precision: str) -> None:
    """Refuse a run that this machine cannot do, before any data is built."""
    if spec.method == "logistic":
        return
    if find_spec("torch") is None:
        raise ValueError(
            f'{spec.method} needs PyTorch: run pip install ".[train]" in the project\'s folder, '
            "or use the method logistic"
        )
    from spurious.learn import hardware

    hardware.choose(device, precision)


def fit_logistic(spec: RunSpec, splits: Splits) -> Fitted:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression
    from threadpoolctl import threadpool_limits

    if (size := prod(splits.train.x.shape)) > LOGISTIC_VALUES:
        raise ValueError(
            f"logistic takes up to {LOGISTIC_VALUES:,} input values, and these data have {size:,}; "
            "use the method erm with the model linear"
        )
    if not spec.options["C"]:
        raise ValueError("the option C must be greater than 0")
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


def fit_network(
    spec: RunSpec,
    splits: Splits,
    device: str,
    precision: str,
    checkpoint: Path | None,
    progress: bool,
) -> Fitted:
    import torch

    from spurious import learn
    from spurious.learn.hardware import choose

    hardware = choose(device, precision)
    shape = splits.train.x.shape[1:]
    network = learn.build_network(
        spec.model,
        shape,
        seed=spec.seed,
        pretrained=bool(spec.pretrained),
        standardise=dataset(spec.dataset).standardise,
    )
    method = METHODS[spec.method].create(spec.options)
    training = learn.Training(seed=spec.seed, **{name: getattr(spec, name) for name in TRAINING})
    result = learn.fit(network, method, splits, training, hardware, checkpoint, progress)

    machine = {
        "device": hardware.name,
        "precision": hardware.precision,
        "threads": torch.get_num_threads(),
        "versions": versions("torch", "torchvision"),
    }
    fitted = Fitted(result.predictions, machine, result.history, result.epoch, method.diagnostics())
    if result.diverged:
        fitted.flags["diverged"] = f"the loss became NaN or infinite in epoch {len(result.history)}"
    if (applied := fitted.diagnostics.get("applied_share", 1)) < 0.5:
        fitted.flags["term-skipped"] = (
            f"the regularizer was skipped in {1 - applied:.1%} of batches, which lacked a group; "
            "a larger batch_size applies it more often"
        )
    return fitted


def _flat(data: GroupedData) -> np.ndarray:
    x = data.x[:].reshape(len(data), -1)
    return x.astype(np.float32) / 255 if x.dtype == np.uint8 else x
