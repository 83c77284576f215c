"""``run(spec)``: what notebooks, the command line and sweeps all call."""

import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from spurious import data
from spurious.metrics import group_report, reweighted_accuracy
from spurious.runs import fitting
from spurious.runs.provenance import commit
from spurious.runs.spec import RunSpec
from spurious.runs.store import FORMAT, Record, Store


def run(
    spec: RunSpec,
    store: Store | str | Path | None = None,
    *,
    device: str = "auto",
    precision: str = "auto",
    progress: bool = False,
) -> Record:
    """Train and evaluate one spec, and return its record.

    With a ``store``, a finished run is read back, an interrupted one continues from its
    checkpoint, and a new one is saved. Without one, nothing is written.
    """
    dataset = data.dataset(spec.dataset)
    dataset.require()
    fingerprint = dataset.fingerprint()
    store = Store(store) if isinstance(store, str | Path) else store
    if store and (record := store.get(spec, fingerprint)):
        return record
    fitting.check_machine(spec, device, precision)
    if store:
        store.folder.mkdir(parents=True, exist_ok=True)

    started = time.perf_counter()
    settings = {name: getattr(spec, name) for name in dataset.settings}
    splits = dataset.build(spec.zeta, spec.seed, **settings)
    checkpoint = store.checkpoint(spec, fingerprint) if store else None
    if spec.method == "logistic":
        fitted = fitting.fit_logistic(spec, splits)
    else:
        fitted = fitting.fit_network(spec, splits, device, precision, checkpoint, progress)

    record = {
        "format": FORMAT,
        "spec": spec.as_dict(),
        "data": {
            "fingerprint": fingerprint,
            "zeta": splits.train.zeta,
            "counts": {name: split.counts.tolist() for name, split in splits._asdict().items()},
        },
        **{name: _report(splits, name, p) for name, p in fitted.predictions.items()},
        "epoch": fitted.epoch,
        "history": fitted.history,
        "diagnostics": fitted.diagnostics,
        "flags": fitted.flags | _flags(spec, splits, fitted.predictions["test"]),
        "machine": {"commit": commit(), **fitted.machine},
        "seconds": round(time.perf_counter() - started, 3),
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
    }
    if store and checkpoint:
        store.put(spec, record)
        checkpoint.unlink(missing_ok=True)
    return record


def _report(splits: data.Splits, name: str, prediction: np.ndarray) -> dict[str, Any]:
    split = getattr(splits, name)
    report = group_report(
        split.label, prediction, split.attribute, labels=(0, 1), attributes=(0, 1)
    )
    weighted = (
        reweighted_accuracy(report, splits.train.counts.tolist()) if split.counts.all() else None
    )
    return report | {"training_mix_accuracy": weighted}


def _flags(spec: RunSpec, splits: data.Splits, prediction: np.ndarray) -> dict[str, str]:
    flags = {}
    if len(np.unique(prediction)) == 1:
        flags["one-class"] = "the model predicts the same class for every test row"
    if abs(splits.train.zeta - spec.zeta) > 0.02 * min(spec.zeta, 1 - spec.zeta):
        flags["rounded-zeta"] = (
            f"with {len(splits.train):,} training rows, the nearest ratio to {spec.zeta:g} "
            f"is {splits.train.zeta:.6g}"
        )
    return flags
