"""Check a rerun notebook's parameters. papermill accepts any name, and passes much as text."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from spurious.runs import values
from spurious.runs.grids import expand
from spurious.runs.spec import RunSpec
from spurious.runs.store import Store

NETWORK_SETTINGS = (
    *("pretrained", "epochs", "batch_size", "lr", "momentum", "weight_decay", "selection"),
)


@dataclass(frozen=True)
class ZetaSweep:
    """What ``zeta-sweep.ipynb`` was asked to do."""

    specs: list[RunSpec]
    fit_zetas: list[float] | None
    store: Store
    device: str
    jobs: int

    NAMES = (
        *("dataset", "model", "methods", "zetas", "seeds", "fit_zetas", "store", "device", "jobs"),
        *NETWORK_SETTINGS,
    )

    @classmethod
    def read(cls, namespace: Mapping[str, Any]) -> "ZetaSweep":
        """From a notebook's ``globals()``, or any mapping that has every parameter."""
        values.check_names("parameter", _injected(namespace), cls.NAMES)
        given = {name: _none_if_blank(namespace[name]) for name in cls.NAMES}
        zetas = _ratios("zetas", given["zetas"])
        fit_zetas = None if given["fit_zetas"] is None else _ratios("fit_zetas", given["fit_zetas"])
        if fit_zetas and (len(fit_zetas) < 2 or not set(fit_zetas) <= set(zetas)):
            raise ValueError(f"fit_zetas must be two or more of the zetas, {zetas}")
        if not (jobs := values.number("jobs", given["jobs"])).is_integer() or jobs < 1:
            raise ValueError(f"jobs must be a whole number from 1, not {jobs:g}")
        if given["store"] is None:
            raise ValueError("store must name a folder")

        methods, seeds = (values.several(name, given[name]) for name in ("methods", "seeds"))
        network = {name: given[name] for name in ("model", *NETWORK_SETTINGS)}
        specs = []
        for method in dict.fromkeys(map(str, methods)):
            # Beside a network, logistic is a baseline to which the network's settings do not apply.
            settings = {} if method == "logistic" and len(set(map(str, methods))) > 1 else network
            specs += expand(
                dataset=[given["dataset"]],
                method=method,
                zeta=zetas,
                seed=seeds,
                **{name: [value] for name, value in settings.items()},
            )
        return cls(specs, fit_zetas, Store(str(given["store"])), str(given["device"]), int(jobs))


def _ratios(name: str, value: Any) -> list[float]:
    ratios = [values.share(name, item) for item in values.several(name, value, decimals=True)]
    if 0 in ratios or 1 in ratios:
        raise ValueError(f"{name} must be strictly between 0 and 1, where the theory holds")
    return sorted(set(ratios))


def _none_if_blank(value: Any) -> Any:
    return (
        None if isinstance(value, str) and value.strip().lower() in ("", "none", "null") else value
    )


def _injected(namespace: Mapping[str, Any]) -> list[str]:
    """The names that papermill's cell assigned, found in IPython's list of executed cells."""
    cells = [cell for cell in namespace.get("In", []) if cell.startswith("# Parameters\n")]
    nodes = ast.walk(ast.parse(cells[-1] if cells else ""))
    return [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
