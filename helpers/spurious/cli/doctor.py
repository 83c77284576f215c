"""``spurious doctor``."""

from typing import Any

from typer import Exit

from spurious.cli.options import AsJson, Device, Precision, print_json

NO_TORCH = "PyTorch is not installed, so only the theory, audits, plans and logistic can run."
LEGEND = (
    "loss and update are relative differences from the CPU in float32, after four steps.\n"
    "The CPU is not compared with itself: its losses must be finite, and its weights must move.\n"
    "rows/s is for these tiny batches, set-up included; sweep --dry-run prices real runs."
)


def doctor(device: Device = "auto", precision: Precision = "auto", as_json: AsJson = False) -> None:
    """Check the installation, and hold every network and method on the device against the CPU."""
    from tqdm import tqdm

    from spurious.runs.doctor import CHECKS, examine, survey

    found, checks = survey(device, precision), []
    if found["device"]:
        from spurious.learn.hardware import choose

        hardware = choose(device, precision)
        checks = [examine(check, hardware) for check in tqdm(CHECKS, "checks", leave=False)]
    failed = sum(row["result"] != "ok" for row in checks)
    if as_json:
        print_json(found | {"checks": checks, "failed": failed})
    else:
        print(_report(found, checks, failed))
    if failed:
        raise Exit(1)


def _report(found: dict[str, Any], checks: list[dict[str, Any]], failed: int) -> str:
    lines = [
        f"System    {found['system']}",
        f"Versions  {_pairs(found['versions'])}",
        f"Commit    {found['commit'] or 'unknown'}",
        f"Data      {_pairs(found['data'])}",
    ]
    if not found["device"]:
        return "\n".join([*lines, NO_TORCH])
    lines += [
        f"Weights   {_pairs(found['weights'])}",
        f"Device    {found['device']} in {found['precision']}, because {found['reason']}",
        "",
        f"{'check':40} {'loss':>8} {'update':>8} {'rows/s':>8}  result",
    ]
    for row in checks:
        loss, update = (_cell(row.get(f"{name}_difference"), ".1e") for name in ("loss", "update"))
        speed = _cell(row.get("rows_per_second"), ",.0f")
        lines.append(f"{row['check']:40} {loss} {update} {speed}  {row['result']}")
    verdict = f"All {len(checks)} checks passed."
    if failed:
        verdict = f"{failed} of {len(checks)} checks failed. Put this whole text in a bug report."
    return "\n".join([*lines, "", LEGEND, verdict])


def _cell(value: float | None, form: str) -> str:
    return ("-" if value is None else format(value, form)).rjust(8)


def _pairs(content: dict[str, str]) -> str:
    return ", ".join(f"{name} {value}" for name, value in content.items())
