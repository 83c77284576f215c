"""Runs as they stood part of the way through training."""

from collections.abc import Sequence

import pandas as pd

from spurious.runs.record import Record
from spurious.runs.results.frames import frame


def at_epoch(records: Sequence[Record], epoch: int, split: str, figure: str) -> pd.DataFrame:
    """One figure of the histories, with a column for each method and a row for each problem.

    A problem is a data set at one ratio. Its seeds are averaged.
    """
    values = [
        {entry["epoch"]: entry for entry in record["history"]}[epoch][split][figure]
        for record in records
    ]
    return frame(records).assign(value=values).pivot_table("value", ["dataset", "zeta"], "method")


def at_equal_loss(records: Sequence[Record]) -> pd.DataFrame:
    """The runs' test accuracy when each first reaches a training loss that its rivals reach too.

    Rivals share a data set, a ratio and a seed. The loss is the lowest that all of them reach.
    """
    runs = frame(records)[["dataset", "model", "method", "zeta", "seed"]]
    lowest = pd.Series([min(e["train"]["loss"] for e in r["history"]) for r in records])
    levels = lowest.groupby([runs["dataset"], runs["zeta"], runs["seed"]]).transform("max")
    reached = [
        next(entry for entry in record["history"] if entry["train"]["loss"] <= level)
        for record, level in zip(records, levels, strict=True)
    ]
    return runs.assign(accuracy=[entry["test"]["accuracy"] for entry in reached])
