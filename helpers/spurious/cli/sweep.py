"""``spurious sweep``."""

from typing import Annotated

from typer import Option

from spurious.cli.options import (
    DEFAULT_STORE,
    AsJson,
    Device,
    Precision,
    PresetName,
    StoreFolder,
    print_json,
)


def sweep(
    name: PresetName,
    store: StoreFolder = DEFAULT_STORE,
    jobs: Annotated[int, Option(help="Runs at a time. They share the cores equally.")] = 1,
    dry_run: Annotated[
        bool, Option("--dry-run", help="List what remains, and do nothing.")
    ] = False,
    device: Device = "auto",
    precision: Precision = "auto",
    as_json: AsJson = False,
) -> None:
    """Do the runs of a preset that the store does not have yet."""
    from spurious import runs
    from spurious.runs.sweeps import remaining

    specs = runs.load_preset(name).specs
    if not dry_run:
        outcome = runs.sweep(specs, store, jobs=jobs, device=device, precision=precision)
        if as_json:
            print_json(
                {"runs": len(specs), "done": len(outcome.records), "failed": len(outcome.failures)}
            )
        outcome.check()
        if not as_json:
            print(f"All {len(specs):,} runs are done. Next: spurious table {name} --store {store}")
        return
    left = remaining(specs, runs.Store(store))
    if as_json:
        listed = [spec.as_dict() for spec in left.specs]
        print_json({"runs": len(specs), "remaining": listed, "missing_data": left.missing_data})
        return
    for spec in left.specs:
        print(spec)
    print(f"{len(left.specs):,} of {len(specs):,} runs remain.")
    for dataset, reason in left.missing_data.items():
        print(f"{dataset}: {reason}")
