"""``spurious table`` and ``spurious export``."""

import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from spurious.cli.options import DEFAULT_STORE, AsJson, PresetName, StoreFolder, print_json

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
    as_json: AsJson = False,
) -> None:
    """Show a preset's results beside the paper's."""
    from spurious.runs import Store, formats, load_preset, results, tables

    preset = load_preset(name)
    if store:
        records = results.from_store(preset, Store(store))
    else:
        records = results.stored(preset) if results.stored_path(preset).exists() else []
    rows = results.frame(records, selection) if runs else tables.summary(preset, records, selection)
    if as_json:
        rows = rows if runs else tables.as_fractions(rows)
        print_json({"preset": preset.name, "rows": json.loads(rows.to_json(orient="records"))})
    else:
        print(formats.render(rows, form, ".6g" if runs else ".2f"))
        if form == "text" and not runs:
            print(f"\n{preset.name}: {preset.description}\n{LEGEND}")
    if missing := len(preset.specs) - len(records):
        where = store or "the book's results; name your own with --store"
        print(f"{missing:,} of {len(preset.specs):,} runs are not in {where}.", file=sys.stderr)


def export(
    name: PresetName,
    output: Annotated[Path, Option(help="The file to write, such as book/results/NAME.json.gz.")],
    store: StoreFolder = DEFAULT_STORE,
) -> None:
    """Write a preset's records as one file, in the form that the book reads."""
    from spurious.runs import Store, load_preset, results

    preset = load_preset(name)
    if not (records := results.from_store(preset, Store(store))):
        raise ValueError(f"{store} holds no run of {preset.name}")
    results.export(records, output)
    print(f"Wrote {len(records):,} of {len(preset.specs):,} runs to {output}")
