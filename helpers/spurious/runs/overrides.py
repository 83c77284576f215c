"""Change a preset's grids from the command line."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from spurious import data
from spurious.runs import values
from spurious.runs.defaults import defaults_for, pretrained_backbone
from spurious.runs.spec import RunSpec

Grid = dict[str, Any]


@dataclass(frozen=True)
class Overrides:
    """``methods`` replace those of every grid, and ``added`` ones run beside them.

    A setting or an option, which has a list of values, goes to the runs that use it.
    """

    methods: Sequence[str] = ()
    added: Sequence[str] = ()
    settings: Mapping[str, list[Any]] = field(default_factory=dict)
    options: Mapping[str, list[Any]] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.methods or self.added or self.settings or self.options)

    def apply(self, grids: list[Grid]) -> list[Grid]:
        """Grids of one data set, model and method each. What no run uses is refused."""
        values.check_names("setting", self.settings, RunSpec.model_fields.keys() - {"options"})
        changed, unused = [], {*self.settings, *self.options} - {"dataset", "method"}
        for grid in grids:
            for cell in self._cells(grid):
                known = defaults_for(cell["dataset"], cell["method"], cell["model"])
                cell = {k: v for k, v in cell.items() if k in known or k in ("dataset", "method")}
                settings = {k: v for k, v in self.settings.items() if k in known}
                options = {k: v for k, v in self.options.items() if k in known["options"]}
                unused -= {*settings, *options} - {"weights"}
                settings.pop("model", None)
                for part in _split_by_weights(cell | settings, known):
                    if part.get("weights"):
                        unused.discard("weights")
                    for own in listed(cell.get("options", {})):
                        changed.append(part | {"options": own | options})
        if unused:
            raise ValueError(f"none of these runs uses {min(unused)}")
        return changed

    def _cells(self, grid: Grid) -> list[Grid]:
        own = listed(grid.get("method"))
        cells: list[Grid] = []
        for dataset in self.settings.get("dataset") or listed(grid.get("dataset")):
            for method in [*(self.methods or self.settings.get("method") or own), *self.added]:
                models = self.settings.get("model") or listed(grid.get("model"))
                for model in [None] if method in ("logistic", "vae") else models:
                    names = {
                        "dataset": str(data.own_path(dataset) or dataset),
                        "method": method,
                        "model": model,
                    }
                    cells.append(grid | names | ({} if method in own else {"options": {}}))
        return cells


def _split_by_weights(grid: Grid, defaults: Grid) -> list[Grid]:
    """Take ``weights`` away from the part of a grid that loads none."""
    if not grid.get("weights"):
        return [grid]
    switch = "pretrained" if "pretrained" in defaults else "features"
    parts = []
    for value in listed(grid.get(switch, defaults[switch])):
        part = grid | {switch: value}
        if not pretrained_backbone(defaults["model"], part.get("pretrained"), part.get("features")):
            part["weights"] = None
        parts.append(part)
    return parts


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
