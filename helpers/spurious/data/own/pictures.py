"""List a folder of pictures, from its metadata table or from the names of its subfolders."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spurious.files import DataError
from spurious.tabular.cells import plain
from spurious.tabular.table import Table

PICTURES = {".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".gif"}
TABLES = {".csv", ".tsv", ".parquet", ".xlsx"}
FILE_COLUMNS = ("file", "path", "filename", "file_name", "img_filename", "image")


@dataclass(frozen=True)
class Columns:
    """What the user's file calls each column. None takes a usual name, if the file has it."""

    label: str = "label"
    attribute: str = "attribute"
    split: str | None = None
    file: str | None = None

    def roles(self, present: Sequence[str]) -> dict[str, str]:
        roles = {"label": self.label, "attribute": self.attribute}
        roles |= {name: name for name in ("split", "environment") if name in map(plain, present)}
        return roles | ({"split": self.split} if self.split else {})


def listing(folder: Path, columns: Columns) -> dict[str, Any]:
    """The pictures' paths as ``x``, with their labels and attributes, and any split."""
    tables = [
        p for p in sorted(folder.iterdir()) if p.suffix.lower() in TABLES and p.name[0] not in ".~"
    ]
    tables = [path for path in tables if plain(path.stem) == "metadata"] or tables
    if len(tables) > 1:
        raise DataError(
            f"{folder} holds {', '.join(p.name for p in tables)}; name just one of them metadata"
        )
    return _from_table(tables[0], columns) if tables else _from_subfolders(folder)


def _from_table(path: Path, columns: Columns) -> dict[str, Any]:
    table = Table(path, [columns.label, columns.attribute])
    usual = [name for name in FILE_COLUMNS if name in map(plain, table.columns)]
    roles = {"x": columns.file or (usual or FILE_COLUMNS)[0]} | columns.roles(table.columns)
    frame = table.read(list(roles.values()))
    files = [path.parent / name.replace("\\", "/") for name in frame[roles["x"]]]
    if absent := [file for file in files if not file.is_file()]:
        raise DataError(
            f"{path} lists {len(absent):,} pictures that are not there, such as {absent[0]}"
        )
    return {role: frame[name] for role, name in roles.items()} | {"x": files}


def _from_subfolders(folder: Path) -> dict[str, Any]:
    found = [
        p.relative_to(folder) for p in sorted(folder.rglob("*")) if p.suffix.lower() in PICTURES
    ]
    found = [p for p in found if not any(part.startswith((".", "__MACOSX")) for part in p.parts)]
    if {len(path.parts) for path in found} not in ({3}, {4}):
        raise DataError(
            f"{folder} needs a metadata table with the columns file, label and attribute, or "
            "every picture in LABEL/ATTRIBUTE/ or in SPLIT/LABEL/ATTRIBUTE/"
        )
    levels = list(zip(*(path.parts[-2::-1] for path in found), strict=True))
    named = dict(zip(("attribute", "label", "split"), levels, strict=False))
    return named | {"x": [folder / path for path in found]}
