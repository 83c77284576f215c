"""``spurious audit``."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from spurious.cli.options import AsJson, print_json


def audit(
    file: Annotated[
        Path, Argument(help="A CSV, TSV, Parquet or xlsx file, with a row for each example.")
    ],
    label: Annotated[str, Option(metavar="COLUMN", help="The true class.")] = "label",
    prediction: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN",
            help="The predicted class, or a probability. "
            "For a probability of each class, repeat it or write 'p_*'. [default: prediction]",
        ),
    ] = None,
    attribute: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="A suspected shortcut. Repeatable. [default: attribute]"),
    ] = None,
    positive: Annotated[
        str | None, Option(metavar="CLASS", help="The class that a single probability is of.")
    ] = None,
    threshold: Annotated[float | None, Option(help="For that probability. [default: 0.5]")] = None,
    mix: Annotated[
        list[str] | None,
        Option(
            metavar="LABEL:ATTRIBUTE=SIZE", help="A group's size in another population. Repeatable."
        ),
    ] = None,
    where: Annotated[
        list[str] | None,
        Option(metavar="COLUMN=VALUE", help="Only these rows, as in split=test. Repeatable."),
    ] = None,
    join: Annotated[
        Path | None, Option(help="A second table, such as the true labels of these predictions.")
    ] = None,
    on: Annotated[str | None, Option(metavar="COLUMN", help="The id that joins the two.")] = None,
    mapping: Annotated[
        list[str] | None,
        Option("--map", metavar="OLD=NEW", help="Rename a class, as in LABEL_0=0. Repeatable."),
    ] = None,
    overlapping: Annotated[
        bool, Option("--overlapping", help="The attributes are yes or no; each yes is a group.")
    ] = False,
    sheet: Annotated[str | None, Option(help="Of a workbook.")] = None,
    report: Annotated[Path | None, Option(help="Write an HTML page with plots.")] = None,
    csv: Annotated[Path | None, Option(help="Write a row for each group.")] = None,
    as_json: AsJson = False,
) -> None:
    """Report a model's accuracy for each pair of a label and an attribute value."""
    from spurious import audit as auditing

    paths = [path.resolve() for path in (report, csv) if path]
    inputs = {path.resolve() for path in (file, join) if path}
    if len(set(paths)) < len(paths) or inputs.intersection(paths):
        raise ValueError("--report and --csv must each name a file of its own, and not the input")
    found = auditing.audit(
        file,
        label=label,
        prediction=prediction or "prediction",
        attribute=attribute or "attribute",
        positive=positive,
        threshold=threshold,
        mix=auditing.read_mix(mix) if mix else None,
        sheet=sheet,
        where=auditing.read_where(where or []),
        join=join,
        on=on,
        mapping=mapping,
        overlapping=overlapping,
    )
    if report:
        auditing.write_report(found, report, f"Audit of {file.name}")
    if csv:
        auditing.write_csv(found, csv)
    if as_json:
        print_json(found)
    else:
        print(auditing.as_text(found))
    for path in filter(None, (report, csv)):
        print(f"Wrote {path}", file=sys.stderr)
