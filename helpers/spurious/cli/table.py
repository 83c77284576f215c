"""``spurious table`` and ``spurious export``."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from spurious.cli import options
from spurious.cli.options import DEFAULT_STORE, AsJson, PresetName, StoreFolder, print_json

if TYPE_CHECKING:
    from spurious.runs import RunSpec

LISTED = 10
LEGEND = (
    "Test accuracy in percent, averaged over ratios and seeds. sd_seeds and sd_zetas are its\n"
    "spread over each. paper is what Wang and Wang (Table 1: eight ratios, ten seeds, 200 epochs)\n"
    "or Li et al. (Tables 1 to 4) print for that data set and method."
)


def table(
    name: PresetName,
    store: Annotated[
        Path | None, Option(help="Your own runs. [default: the book's results]")
    ] = None,
    runs: Annotated[bool, Option("--runs", help="A row for each run, with fractions.")] = False,
    form: Annotated[str, Option("--format", help="text, csv, markdown or latex.")] = "text",
    selection: Annotated[
        str | None,
        Option(
            help="Reread each history: last, best-validation, best-validation-worst-group "
            "or oracle-best-test."
        ),
    ] = None,
    method: options.Methods = None,
    add_method: options.AddedMethods = None,
    setting: options.Settings = None,
    option: options.MethodOptions = None,
    missing: Annotated[bool, Option("--missing", help="List every missing run.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show a preset's results beside the paper's."""
    from spurious import formats
    from spurious.runs import Store, methods, results
    from spurious.runs.results import frames, tables

    with methods.declared(Store(store).declarations() if store else {}):
        preset = options.preset(name, method, add_method, setting, option)
        if store:
            records = Store(store).find(preset.specs, outline=not selection)
        else:
            records = iter(results.stored(preset) if results.stored_path(preset).exists() else [])
        done = (frames.frame if runs else frames.headlines)(records, selection)
        rows = done if runs else tables.summarise(preset, done, selection)
        keys = set(done["key"].tolist())
        absent = [spec for spec in preset.specs if spec.key not in keys]
        if as_json:
            rows = rows if runs else tables.as_fractions(rows)
            listed = json.loads(rows.to_json(orient="records"))
            print_json({"preset": preset.name, "rows": listed, "missing": list(map(str, absent))})
        else:
            print(formats.render(rows, form, ".6g" if runs else ".2f"))
            if form == "text" and not runs:
                print(f"\n{preset.name}: {preset.description}\n{LEGEND}")
        if absent:
            _report_absent(absent, len(preset.specs), store, len(absent) if missing else LISTED)


def _report_absent(absent: "list[RunSpec]", total: int, store: Path | None, shown: int) -> None:
    from spurious.runs import Store

    where = store or "the book's results; name your own with --store"
    lines = [f"{len(absent):,} of {total:,} runs are not in {where}:"]
    for spec in absent[:shown]:
        reason = store and Store(store).failure(spec)
        lines.append(f"  {spec} (failed: {reason})" if reason else f"  {spec}")
    if len(absent) > shown:
        lines.append("  … --missing lists them all")
    print("\n".join(lines), file=sys.stderr)


def export(
    name: PresetName,
    output: Annotated[Path, Option(help="The file to write, such as book/results/NAME.json.gz.")],
    store: StoreFolder = DEFAULT_STORE,
) -> None:
    """Write a preset's records as one file, in the form that the book reads."""
    from spurious.runs import Store, load_preset, methods, results

    with methods.declared(Store(store).declarations()):
        preset = load_preset(name)
    if not (records := results.from_store(preset, Store(store))):
        raise ValueError(f"{store} holds no run of {preset.name}")
    results.export(records, output)
    print(f"Wrote {len(records):,} of {len(preset.specs):,} runs to {output}")
