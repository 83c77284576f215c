"""Options that several commands share."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

PresetName = Annotated[
    str, typer.Argument(metavar="PRESET", help="A preset's name, or a YAML file.")
]
StoreFolder = Annotated[Path, typer.Option(help="The folder that holds the runs.")]
Device = Annotated[str, typer.Option(help="auto, cpu, cuda, cuda:N or mps.")]
Precision = Annotated[str, typer.Option(help="auto, float32 or bfloat16.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]

DEFAULT_STORE = Path("spurious-runs")


def print_json(content: dict[str, Any]) -> None:
    print(json.dumps(content, indent=2, allow_nan=False))


def split_pair(text: str, separator: str, form: str) -> tuple[str, str]:
    left, found, right = text.partition(separator)
    if not (found and left.strip() and right.strip()):
        raise ValueError(f"{text!r} must have the form {form}")
    return left.strip(), right.strip()
