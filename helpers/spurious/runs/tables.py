"""Summaries of a preset's runs, beside the paper's numbers."""

from collections import Counter, defaultdict
from typing import Any

import pandas as pd

from spurious.runs import published
from spurious.runs.grids import Preset
from spurious.runs.results import frame
from spurious.runs.spec import RunSpec, spec_key
from spurious.runs.store import Record

NAMES = ("dataset", "model", "method")
_FIGURES = ("accuracy", "sd_seeds", "sd_zetas", "worst_group")


def summary(preset: Preset, records: list[Record], selection: str | None = None) -> pd.DataFrame:
    """A row for each setting, in percent, averaged over the ratios and seeds that have been run.

    ``sd_seeds`` is the spread of each seed's mean over the ratios, and ``sd_zetas`` that of each
    ratio's mean over the seeds. ``paper`` is what the paper prints for its own schedule.
    """
    runs = frame(records, selection).set_index("key")
    rows = []
    for names, specs in _cells(preset):
        spec, done = specs[0], runs.loc[[s.key for s in specs if s.key in runs.index]]
        flags = Counter(" ".join(done["flags"]).split())
        rows.append(
            names
            | {"runs": f"{len(done)} of {len(specs)}"}
            | (_figures(done) if len(done) else dict.fromkeys(_FIGURES, "not run"))
            | {
                "paper": published.accuracy(spec),
                "selection": (selection or spec.selection) if spec.selection else "",
                "flags": ", ".join(f"{flag} ({count})" for flag, count in flags.items()),
            }
        )
    return _without_blanks(pd.DataFrame(rows))


def references(preset: Preset, records: list[Record]) -> pd.DataFrame:
    """For each setting that has a reference model, the means of that model's diagnostics."""
    found = {
        spec_key(r["spec"]): r["diagnostics"]
        for r in records
        if "minority_share" in r["diagnostics"]
    }
    rows = [
        names | pd.DataFrame(done).mean().to_dict()
        for names, specs in _cells(preset)
        if (done := [found[spec.key] for spec in specs if spec.key in found])
    ]
    return _without_blanks(pd.DataFrame(rows))


def as_fractions(table: pd.DataFrame) -> pd.DataFrame:
    """A ``summary`` for programs: fractions in place of percent, and NaN for "not run"."""
    names = [name for name in (*_FIGURES, "paper") if name in table]
    return table.assign(**{n: pd.to_numeric(table[n], errors="coerce") / 100 for n in names})


def _cells(preset: Preset) -> list[tuple[dict[str, str], list[RunSpec]]]:
    """The specs that differ only in ratio and seed, and the columns that name them."""
    cells = defaultdict(list)
    for spec in preset.specs:
        cells[spec_key(_setting(spec))].append(spec)
    firsts = [specs[0] for specs in cells.values()]
    return [
        (
            {n: getattr(specs[0], n) for n in NAMES} | {"setting": _difference(specs[0], firsts)},
            specs,
        )
        for specs in cells.values()
    ]


def _without_blanks(table: pd.DataFrame) -> pd.DataFrame:
    return table.loc[:, (table.notna() & (table != "")).any()]


def _figures(runs: pd.DataFrame) -> dict[str, float]:
    spreads = (runs.groupby(by)["accuracy"].mean().std() for by in ("seed", "zeta"))
    figures = (runs["accuracy"].mean(), *spreads, runs["worst_group_accuracy"].mean())
    return {name: round(100 * value, 2) for name, value in zip(_FIGURES, figures, strict=True)}


def _setting(spec: RunSpec) -> dict[str, Any]:
    settings = spec.as_dict() | spec.options
    return {k: v for k, v in settings.items() if k not in ("zeta", "seed", "options")}


def _difference(spec: RunSpec, others: list[RunSpec]) -> str:
    """What sets this row apart from others with the same data set, model and method."""
    peers = [_setting(s) for s in others if all(getattr(s, n) == getattr(spec, n) for n in NAMES)]
    own = _setting(spec).items()
    return " ".join(f"{k}={v}" for k, v in own if any(peer.get(k) != v for peer in peers))
