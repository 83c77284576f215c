"""A preset's records, from a store or from the book's stored results, and as a data frame."""

import gzip
import json
import zlib
from collections.abc import Iterable
from math import isqrt
from pathlib import Path
from typing import Any

import pandas as pd

from spurious.data.sources.folders import atomic
from spurious.runs import bundled, values
from spurious.runs.grids import Preset, load_preset
from spurious.runs.own_methods import short_name
from spurious.runs.spec import spec_key
from spurious.runs.steadiness import swing_flag
from spurious.runs.store import FORMAT, Record, Store, check_format, is_whole
from spurious.selection import RULES, select

# What a record's diagnostics may hold that is one number.
DIAGNOSTICS = [
    "applied_share",
    "spurious_feature_score",
    "invariant_penalty",
    "minority_share",
    "minority_recall",
    "minority_precision",
]
# The options that also get a column of their own.
OPTIONS = ["classifier_weight", "spurious_dims", "reference_epochs"]
COLUMNS = [
    "dataset",
    "model",
    "method",
    "zeta",
    "label_noise",
    "seed",
    "accuracy",
    "worst_group_accuracy",
    "majority_accuracy",
    "minority_accuracy",
    "validation_accuracy",
    "train_accuracy",
    "actual_zeta",
    "test_rows",
    "selection",
    "epoch",
    "epochs",
    "lr",
    "batch_size",
    "options",
    *OPTIONS,
    *DIAGNOSTICS,
    "flags",
    "seconds",
    "key",
]


def from_store(preset: Preset, store: Store) -> list[Record]:
    """In the preset's order. If a spec was run on two copies of the data, the later run counts."""
    return list(store.find(preset.specs))


def stored(preset: Preset | str) -> list[Record]:
    """The book's own results for a preset. It is an error if there are none."""
    preset = load_preset(preset) if isinstance(preset, str) else preset
    if not (path := stored_path(preset)).exists():
        raise ValueError(f"the book has no stored results for {preset.name}")
    return _in_order(preset, read_export(path))


def read_export(path: Path) -> list[Record]:
    """The records of a file that ``export`` wrote."""
    damaged = ValueError(f"{path} is damaged, or was not written by `spurious export`")
    try:
        content = json.loads(gzip.decompress(path.read_bytes()))
        version, records = int(content["format"]), list(content["records"])
    except (gzip.BadGzipFile, zlib.error, EOFError, ValueError, KeyError, TypeError):
        raise damaged from None
    check_format(version, path)
    if not all(map(is_whole, records)):
        raise damaged
    return records


def stored_path(preset: Preset) -> Path:
    return bundled.RESULTS / f"{preset.name}.json.gz"


def export(records: list[Record], path: Path) -> None:
    """Write records, whole, as one compressed file. The same records give the same bytes."""
    text = json.dumps({"format": FORMAT, "records": records}, separators=(",", ":"))
    with atomic(path) as partial:
        partial.write_bytes(gzip.compress(text.encode(), mtime=0))


def frame(records: Iterable[Record], selection: str | None = None) -> pd.DataFrame:
    """A row for each run, with accuracies on the test set.

    ``selection`` rereads each network's history under another rule than the one it ran with.
    """
    values.check_names("selection rule", [selection] if selection else [], RULES)
    return pd.DataFrame([_row(record, selection) for record in records], columns=COLUMNS)


def apart(runs: pd.DataFrame) -> pd.DataFrame:
    """Add its options to the name of a method that was run with several."""
    varied = runs.groupby("method")["options"].transform("nunique") > 1
    return runs.assign(method=runs["method"].mask(varied, runs["method"] + " " + runs["options"]))


def _in_order(preset: Preset, records: list[Record]) -> list[Record]:
    by_key = {spec_key(record["spec"]): record for record in records}
    return list(filter(None, (by_key.get(spec.key) for spec in preset.specs)))


def _row(record: Record, selection: str | None) -> dict[str, Any]:
    spec, result = record["spec"], record
    groups = [group["accuracy"] for group in record["test"]["groups"]]
    if selection and record["history"]:
        spec, result = spec | {"selection": selection}, select(record["history"], selection)
        groups = result["test"].get("groups", [None] * len(groups))
    step = isqrt(len(groups)) + 1  # from one group that agrees to the next
    kinds = {
        "majority_accuracy": groups[::step],
        "minority_accuracy": [value for i, value in enumerate(groups) if i % step],
    }
    chosen = next((entry for entry in record["history"] if entry["epoch"] == result["epoch"]), None)
    return {
        "label_noise": 0.0,
        **spec,
        **{name: spec["options"].get(name) for name in OPTIONS},
        **{name: short_name(spec[name]) for name in ("dataset", "method")},
        "options": " ".join(
            f"{name}={values.text(value)}" for name, value in spec["options"].items()
        ),
        "accuracy": result["test"]["accuracy"],
        "worst_group_accuracy": result["test"]["worst_group_accuracy"],
        **{name: None if None in kind else sum(kind) / len(kind) for name, kind in kinds.items()},
        "validation_accuracy": result["validation"]["accuracy"],
        "train_accuracy": chosen and chosen["train"]["accuracy"],
        "actual_zeta": record["data"]["zeta"],
        "test_rows": sum(record["data"]["counts"]["test"]),
        "epoch": result["epoch"],
        **{name: record["diagnostics"].get(name) for name in DIAGNOSTICS},
        "flags": " ".join(record["flags"] | swing_flag(record["history"])),  # older records lack it
        "seconds": record["seconds"],
        "key": spec_key(record["spec"]),
    }
