"""``spurious sweep``."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from spurious.cli import options
from spurious.cli.options import (
    DEFAULT_STORE,
    AsJson,
    Device,
    Precision,
    PresetName,
    StoreFolder,
    print_json,
)

if TYPE_CHECKING:
    from spurious.runs import Preset, Store
    from spurious.runs.sweeps import Remaining


def sweep(
    name: PresetName,
    store: StoreFolder = DEFAULT_STORE,
    method: options.Methods = None,
    add_method: options.AddedMethods = None,
    setting: options.Settings = None,
    option: options.MethodOptions = None,
    exports: Annotated[
        list[Path] | None,
        Option("--from", metavar="FILE", help="Take finished runs from an export. Repeatable."),
    ] = None,
    jobs: Annotated[
        int | None, Option(help="Runs at a time. [default: one for each GPU, or else each core]")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="List what remains, and estimate its time.")
    ] = False,
    device: Device = "auto",
    precision: Precision = "auto",
    cluster: Annotated[str | None, Option(metavar="slurm", help="Submit job arrays.")] = None,
    partition: Annotated[str | None, Option(help="For Slurm.")] = None,
    gpus: Annotated[int | None, Option(help="For each Slurm task. [default: 0]")] = None,
    cpus: Annotated[int | None, Option(help="For each Slurm task. [default: 1]")] = None,
    memory: Annotated[str | None, Option(help="For each Slurm task, as in 16G.")] = None,
    time: Annotated[
        str | None, Option(help="A task's limit: minutes, or as in 4:00:00. [default: 240]")
    ] = None,
    sbatch: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="Any other option, such as qos=long.")
    ] = None,
    no_wait: Annotated[bool, Option("--no-wait", help="Return once the jobs are queued.")] = False,
    as_json: AsJson = False,
) -> None:
    """Do the runs of a preset that the store does not have yet."""
    from spurious import parsing, runs
    from spurious.runs import results, sweeps
    from spurious.runs.sweeps import slurm

    asked: dict[str, Any] = {"partition": partition, "gpus": gpus, "cpus": cpus, "time": time}
    asked["memory"] = memory
    asked = {key: value for key, value in asked.items() if value is not None}
    parsing.check_names("cluster", [cluster] if cluster else [], ["slurm"])
    if not cluster and (asked or sbatch or no_wait):
        raise ValueError(
            f"--{next(iter(asked), 'sbatch' if sbatch else 'no-wait')} needs --cluster slurm"
        )
    preset, folder = options.preset(name, method, add_method, setting, option), runs.Store(store)
    specs = preset.specs
    exported = [record for path in exports or [] for record in results.read_export(path)]
    if dry_run:
        left = sweeps.remaining(specs, folder).without(exported)
        _dry_run(preset, left, folder, 1 if cluster else jobs, device, precision, as_json)
        return
    if exports:
        taken = sweeps.adopt(exported, specs, folder)
        print(f"Took {taken:,} of the {len(exported):,} exported runs.", file=sys.stderr)
    if cluster:
        request = slurm.Request(**asked, jobs=jobs, extra=options.pairs(sbatch))
        left, new = slurm.submit(specs, folder, request, device, precision, keep_records=False)
        before = len(left.possible) - new
        print(
            f"Queued {new:,} runs, and {before:,} were queued before. They go on if you stop this "
            "command.",
            file=sys.stderr,
        )
        if no_wait:
            if as_json:
                print_json({"runs": len(specs), "submitted": new, "queued_before": before})
            if left.missing_data:
                raise ValueError(
                    "; ".join(f"{k} was not queued: {v}" for k, v in left.missing_data.items())
                )
            return
        outcome = slurm.wait(specs, folder, left)
    else:
        outcome = runs.sweep(
            specs, folder, jobs=jobs, device=device, precision=precision, keep_records=False
        )
    if as_json:
        print_json({"runs": len(specs), "done": outcome.done, "failed": len(outcome.failures)})
    outcome.check()
    if not as_json:
        changes = ", with the same changes" if method or add_method or setting or option else ""
        print(
            f"All {len(specs):,} runs are done. Next: spurious table {name} --store "
            f"{store}{changes}"
        )


def _dry_run(
    preset: "Preset",
    left: "Remaining",
    store: "Store",
    jobs: int | None,
    device: str,
    precision: str,
    as_json: bool,
) -> None:
    from spurious.runs import fitting, sweeps
    from spurious.runs.sweeps import estimate

    total = len(preset.specs)
    if not as_json:
        for spec in left.specs:
            print(spec)
        print(f"{len(left.specs):,} of {total:,} runs remain.")
        for dataset, reason in left.missing_data.items():
            print(f"{dataset}: {reason}")
    if left.possible:
        fitting.check_machine(left.possible[0], device, precision)
    slots = sweeps.slots_for(preset.specs if left.possible else [], jobs, device)
    price = estimate.estimate(left, store, slots, precision)
    if as_json:
        print_json(
            {
                "runs": total,
                "remaining": [spec.as_dict() for spec in left.specs],
                "missing_data": left.missing_data,
                "estimate": {
                    "seconds": price.wall_seconds,
                    "runs": price.priced,
                    "jobs": len(slots.devices),
                    "unpriced": price.unpriced,
                },
            }
        )
    elif text := price.describe():
        print(text)
