"""Presets: YAML files that list grids of runs."""

from dataclasses import dataclass
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

import yaml

from spurious.data.catalog import DATASETS
from spurious.runs import values
from spurious.runs.bundled import PRESETS
from spurious.runs.methods import METHODS
from spurious.runs.overrides import Overrides, listed
from spurious.runs.spec import RunSpec

MAX_RUNS = 100_000


@dataclass(frozen=True)
class Preset:
    name: str
    description: str
    specs: tuple[RunSpec, ...]


def expand(**grid: Any) -> list[RunSpec]:
    """Every combination of the settings, and of the options, that are given as lists.

    Seeds vary slowest, so that a sweep which is stopped early has covered the grid evenly.
    """
    if isinstance(grid.get("options"), dict):
        grid["options"] = _combinations(grid["options"])
    return list(dict.fromkeys(RunSpec(**point) for point in _combinations({"seed": 0} | grid)))


def _combinations(grid: dict[str, Any]) -> list[dict[str, Any]]:
    axes = {name: listed(value) for name, value in grid.items()}
    if empty := [name for name, axis in axes.items() if not axis]:
        raise ValueError(f"{empty[0]} is an empty list")
    if (size := prod(map(len, axes.values()))) > MAX_RUNS:
        raise ValueError(f"the grid has {size:,} runs, and the limit is {MAX_RUNS:,}")
    return [dict(zip(axes, point, strict=True)) for point in product(*axes.values())]


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.yaml"))


def load_preset(name: str | Path, overrides: Overrides | None = None) -> Preset:
    """A preset by its name, or a file of the same form. Paths in a file are relative to it."""
    path = Path(name)
    if path.suffix.lower() not in (".yaml", ".yml"):
        values.check_names("preset", [str(name)], preset_names())
        path = PRESETS / f"{name}.yaml"
    try:
        content = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise ValueError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    grids = content.get("grids") if isinstance(content, dict) else None
    if not (grids and isinstance(grids, list) and all(isinstance(grid, dict) for grid in grids)):
        raise ValueError(f"{path} needs `grids`: a list whose items map settings to values")
    values.check_names("key", content, ["description", "shared", "grids"])
    if not isinstance(shared := content.get("shared", {}), dict):
        raise ValueError(f"in {path}, `shared` must map settings to values")
    grids = [{str(key): value for key, value in (shared | grid).items()} for grid in grids]
    for grid in grids:
        for key in grid.keys() & {"dataset", "method"}:
            grid[key] = [_beside(path, item) for item in listed(grid[key])]
    if overrides:
        for grid in grids:  # a mistake in the file must not pass for a setting that is unused
            values.check_names("setting", grid, RunSpec.model_fields)
            if not all(
                isinstance(v, str)
                for k in ("dataset", "method")
                for v in overrides.settings.get(k) or listed(grid.get(k))
            ):
                raise ValueError(f"every grid in {path} must name a dataset and a method")
        grids = overrides.apply(grids)
    specs = dict.fromkeys(spec for grid in grids for spec in expand(**grid))
    return Preset(path.stem, str(content.get("description", "")), tuple(specs))


def _beside(preset: Path, name: Any) -> Any:
    """A data set's or a method's file, if it lies beside the preset."""
    if not isinstance(name, str) or name in DATASETS:
        return name
    file = name.rpartition(":")[0] if ".py:" in name else name
    return (
        str(preset.parent.absolute() / name)
        if (preset.parent / file).exists() and name not in METHODS
        else name
    )
