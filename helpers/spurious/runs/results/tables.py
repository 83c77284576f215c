"""Summaries of a preset's runs, beside the paper's numbers."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

from spurious.own_code import short_name
from spurious.runs.record import Record, record_key
from spurious.runs.results import published
from spurious.runs.results.frames import HEADLINE, headlines
from spurious.runs.spec import NAMES, SETTINGS, RunSpec
from spurious.runs.sweeps.grids import Preset

_cell_of = attrgetter(*(name for name in SETTINGS if name not in ("zeta", "seed")))
_FIGURES = ("accuracy", "sd_seeds", "sd_zetas", "worst_group")


def summary(
    preset: Preset, records: Iterable[Record], selection: str | None = None
) -> pd.DataFrame:
    """A row for each setting, in percent, averaged over the ratios and seeds that have been run.

    ``sd_seeds`` is the spread of each seed's mean over the ratios, and ``sd_zetas`` that of each
    ratio's mean over the seeds. ``paper`` is what the paper prints for its own schedule.
    """
    return summarise(preset, headlines(records, selection), selection)


def summarise(preset: Preset, runs: pd.DataFrame, selection: str | None = None) -> pd.DataFrame:
    """The ``summary`` of a frame of runs."""
    by_key = {row.key: row for row in runs[HEADLINE].astype(object).itertuples()}
    rows = []
    for names, specs in _cells(preset):
        spec, done = specs[0], list(filter(None, (by_key.get(s.key) for s in specs)))
        flags = Counter(" ".join(row.flags for row in done).split())
        rule = selection or spec.selection
        if done:  # a method may have built its own network, or have no history to reread
            names["model"], rule = done[0].model, done[0].selection
        rows.append(
            names
            | {"runs": f"{len(done)} of {len(specs)}"}
            | (_figures(done) if len(done) else dict.fromkeys(_FIGURES, "not run"))
            | {
                "paper": published.accuracy(spec),
                "selection": rule if spec.selection else "",
                "flags": ", ".join(f"{flag} ({count})" for flag, count in flags.items()),
            }
        )
    return _without_blanks(pd.DataFrame(rows))


def references(preset: Preset, records: list[Record]) -> pd.DataFrame:
    """For each setting that has a reference model, the means of that model's diagnostics."""
    found = {
        record_key(r): r["diagnostics"] for r in records if "minority_share" in r["diagnostics"]
    }
    rows = [
        names | pd.DataFrame(done).mean(numeric_only=True).to_dict()
        for names, specs in _cells(preset)
        if (done := [found[spec.key] for spec in specs if spec.key in found])
    ]
    return _without_blanks(pd.DataFrame(rows))


def as_fractions(table: pd.DataFrame) -> pd.DataFrame:
    """A ``summary`` for programs: fractions in place of percent, and NaN for "not run"."""
    names = [name for name in (*_FIGURES, "paper") if name in table]
    return table.assign(**{n: pd.to_numeric(table[n], errors="coerce") / 100 for n in names})


def _cells(preset: Preset) -> list[tuple[dict[str, str], list[RunSpec]]]:
    """The specs that differ only in ratio and seed, with what sets them apart from their peers."""
    cells = defaultdict(list)
    for spec in preset.specs:
        cells[_cell_of(spec)].append(spec)
    peers = defaultdict(list)
    for first, *_ in cells.values():
        peers[_names(first)].append(_setting(first))
    varying = {
        names: {k for s in alike for k in s.keys() | alike[0].keys() if s.get(k) != alike[0].get(k)}
        for names, alike in peers.items()
    }
    found = []
    for specs in cells.values():
        names = _names(specs[0])
        own = (f"{k}={v}" for k, v in _setting(specs[0]).items() if k in varying[names])
        found.append((dict(zip(NAMES, names, strict=True)) | {"setting": " ".join(own)}, specs))
    return found


def _without_blanks(table: pd.DataFrame) -> pd.DataFrame:
    return table.loc[:, (table.notna() & (table != "")).any()]


def _figures(runs: list[Any]) -> dict[str, float]:
    accuracy, worst = np.array([(row.accuracy, row.worst_group_accuracy) for row in runs]).T
    spreads = []
    for by in ("seed", "zeta"):
        level = np.unique([getattr(row, by) for row in runs], return_inverse=True)[1]
        means = np.bincount(level, accuracy) / np.bincount(level)
        spreads.append(means.std(ddof=1) if len(means) > 1 else np.nan)
    figures = (accuracy.mean(), *spreads, worst.mean())
    return {name: round(100 * value, 2) for name, value in zip(_FIGURES, figures, strict=True)}


def _setting(spec: RunSpec) -> dict[str, Any]:
    settings = spec.as_dict()
    settings |= {f"option {k}" if k in settings else k: v for k, v in spec.options.items()}
    return {k: v for k, v in settings.items() if k not in ("zeta", "seed", "options")}


def _names(spec: RunSpec) -> tuple[str, ...]:
    return tuple(short_name(getattr(spec, name)) for name in NAMES)
