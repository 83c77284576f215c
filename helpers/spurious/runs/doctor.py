"""Check an installation: what is here, and whether the device computes what the CPU does."""

import platform
from collections.abc import Iterator
from dataclasses import asdict, replace
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from spurious import data
from spurious.architectures import BACKBONES, MODELS
from spurious.data.catalog import inventory
from spurious.runs import provenance
from spurious.runs.methods import METHODS
from spurious.runs.sweeps import workers

if TYPE_CHECKING:
    from spurious.learn.hardware import Hardware

ROWS = 128


class Check(NamedTuple):
    """Four steps of a method and a network, on digits that are stretched to ``shape``."""

    method: str
    model: str = "mlp"
    shape: tuple[int, int, int] = (2, 14, 14)
    options: dict[str, Any] | None = None
    optimiser: str = "sgd"
    batch_size: int = ROWS // 2
    augment: str | None = None

    def __str__(self) -> str:
        words = [self.method, self.model, "×".join(map(str, self.shape))]
        words += [f"{name}={value}" for name, value in (self.options or {}).items()]
        if self.optimiser != "sgd":
            words.append(self.optimiser)
        if self.augment:
            words.append(self.augment)
        if self.batch_size == ROWS:
            words.append("full batch")
        return " ".join(words)


CHECKS = [
    *(Check("erm", model, (3, 32, 32)) for model in MODELS),
    Check("erm", "small-cnn", (1, 56, 28)),  # a domino, whose last map does not divide by four
    Check("erm", "resnet18", (6, 64, 64)),
    Check("erm", optimiser="adam"),
    Check("irm", batch_size=ROWS),
    Check("erm", optimiser="adamw", augment="flip-crop"),
    *(Check(name) for name, entry in METHODS.items() if not entry.model),
    *(
        Check("vae", "vae", shape, {"decoder": decoder})
        for shape in ((2, 14, 14), (3, 72, 72))  # the second is shrunk, and gets convolutions
        for decoder in ("bernoulli", "gaussian")
    ),
]


def survey(device: str = "auto", precision: str = "auto") -> dict[str, Any]:
    """The versions, the device, and the data and weights that are here. No path is included."""
    found: dict[str, Any] = {
        "system": f"{platform.platform()}, {workers.cores()} cores",
        "commit": provenance.commit(),
        "versions": provenance.versions("pandas", "scikit-learn"),
        "data": {row["name"]: row["state"] for row in inventory()},
        "device": None,
    }
    if find_spec("torch") is None:
        return found
    from spurious.learn import hardware

    chosen = hardware.choose(device, precision)
    found["versions"] |= provenance.versions("torch", "torchvision")
    if cuda := hardware.cuda_version():
        found["versions"]["cuda"] = cuda
    return found | {
        "device": chosen.name,
        "reason": hardware.automatic()[1] if device == "auto" else "it was asked for",
        "precision": chosen.precision,
        "weights": dict(_weights_found()),
    }


def examine(check: Check, hardware: "Hardware") -> dict[str, Any]:
    """One row of the report. An error is a result too, and does not stop the other checks."""
    from spurious import learn
    from spurious.learn.agreement import compare

    splits = _digits(check.shape)
    method = METHODS[check.method].create(check.options)
    training = learn.Training(
        epochs=4 * check.batch_size // ROWS,
        batch_size=check.batch_size,
        lr=1e-4,
        momentum=0.9,
        weight_decay=0,
        selection="last",
        seed=0,
        optimiser=check.optimiser,
        augment=check.augment,
    )
    try:
        network = learn.network_for(method, splits.train, check.model, seed=0)
        figures = asdict(compare(network, method, splits, training, hardware))
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        return {"check": str(check), "result": f"{type(error).__name__}: {cause}"}
    result = "ok" if figures.pop("is_close") else "differs from the CPU"
    return {"check": str(check), "result": result, **figures}


def _digits(shape: tuple[int, int, int]) -> data.Splits:
    """Colored MNIST I is embedded, and has groups, environments and an auxiliary variable."""
    rows = data.load("colored-mnist-1", zeta=0.6, rows=ROWS).train
    x = np.asarray(rows.x)
    for axis, size in enumerate(shape, 1):
        x = x.take(np.arange(size) * x.shape[axis] // size, axis)
    rows = replace(rows, x=x)
    few = rows.take(slice(32))
    return data.Splits(rows, few, few)


def _weights_found() -> Iterator[tuple[str, str]]:
    from spurious.learn.weights import imagenet_weights

    for name, backbone in BACKBONES.items():
        for i, weights in enumerate(backbone.weights):
            label = f"{name} ({weights})" if i else name
            try:
                imagenet_weights(name, weights, download=False)
            except data.MissingData:
                yield label, "missing"
            else:
                yield label, "present"
