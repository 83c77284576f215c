"""``run(spec)``: what notebooks, the command line and sweeps all call."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from spurious import data
from spurious.metrics import group_report, reweighted_accuracy
from spurious.runs import fitting, own_methods, references
from spurious.runs.provenance import commit
from spurious.runs.spec import RunSpec
from spurious.runs.steadiness import swing_flag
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
    store = Store(store) if isinstance(store, str | Path) else store
    try:
        return Runner(store, dataset.fingerprint(), device, precision, progress).record(spec)
    except Exception as error:
        if message := own_methods.explain(error, spec.method.rpartition(":")[0]):
            raise ValueError(message) from error
        raise


@dataclass(frozen=True)
class Runner:
    """Runs on one data set, whose content has that fingerprint."""

    store: Store | None
    fingerprint: str
    device: str = "auto"
    precision: str = "auto"
    progress: bool = False

    def record(self, spec: RunSpec) -> Record:
        return (self._stored(spec, False) or self._once(spec, False))[0]

    def _stored(self, spec: RunSpec, with_logits: bool) -> tuple[Record, Any] | None:
        if not (self.store and (record := self.store.get(spec, self.fingerprint))):
            return None
        logits = self.store.get_logits(spec, self.fingerprint) if with_logits else None
        return None if with_logits and logits is None else (record, logits)

    def _once(self, spec: RunSpec, with_logits: bool) -> tuple[Record, Any]:
        """Train, unless another process finishes the same run while we wait for its lock."""
        fitting.check_machine(spec, self.device, self.precision)
        if not self.store:
            return self._train(spec, None)
        with self.store.lock(spec, self.fingerprint):
            if found := self._stored(spec, with_logits):
                return found
            checkpoint = self.store.checkpoint(spec, self.fingerprint)
            record, logits = self._train(spec, checkpoint)
            if logits is not None:
                self.store.put_logits(spec, self.fingerprint, logits)
            self.store.put(spec, record)
        return record, logits

    def _train(self, spec: RunSpec, checkpoint: Path | None) -> tuple[Record, Any]:
        if first := references.reference_spec(spec):
            reference, logits = self._once(first, True)
        started = time.perf_counter()
        splits = fitting.load_splits(spec, self.device, self.precision)
        if first:
            steps = int(spec.options["inference_steps"])
            inferred = references.with_inferred(splits.train, logits, steps, spec.seed)
            splits = splits._replace(train=inferred)
        if spec.method == "logistic":
            fitted = fitting.fit_logistic(spec, splits)
        else:
            from spurious.learn.hardware import choose

            hardware = choose(self.device, self.precision)
            fitted = fitting.fit_network(spec, splits, hardware, checkpoint, self.progress)
        record = _record(spec, splits, fitted, self.fingerprint, time.perf_counter() - started)
        if spec.backbone:
            from spurious.learn import weights

            record["weights"] = weights.describe(spec.backbone, spec.weights)
        if first:
            part = np.asarray(splits.train.environment) == 1
            record["diagnostics"] |= reference["diagnostics"]
            record["diagnostics"] |= references.overlap(part, splits.train.conflicts)
            record["reference"] = {name: reference[name] for name in ("spec", "seconds")}
        return record, fitted.train_logits


def _record(
    spec: RunSpec, splits: data.Splits, fitted: fitting.Fitted, fingerprint: str, seconds: float
) -> Record:
    return {
        "format": FORMAT,
        "spec": spec.as_dict(),
        "data": {
            "fingerprint": fingerprint,
            "zeta": splits.train.zeta,
            "counts": {name: split.counts.tolist() for name, split in splits._asdict().items()},
            **(data.dataset(spec.dataset).names or {}),
        },
        **{name: _report(splits, name, p) for name, p in fitted.predictions.items()},
        "epoch": fitted.epoch,
        "history": fitted.history,
        "diagnostics": fitted.diagnostics,
        "flags": fitted.flags
        | _flags(spec, splits, fitted.predictions["test"])
        | swing_flag(fitted.history),
        "machine": {"commit": commit(), **fitted.machine},
        "seconds": round(seconds, 3),
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
    }


def _report(splits: data.Splits, name: str, prediction: np.ndarray) -> dict[str, Any]:
    split = getattr(splits, name)
    names = range(split.classes)
    report = group_report(split.label, prediction, split.attribute, labels=names, attributes=names)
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
