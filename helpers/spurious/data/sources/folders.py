"""Where data is looked for: the user's folder, which is only read, and our cache."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from spurious.files import DataError, MissingData, atomic, cache_folder, fault, is_offline

__all__ = [
    "DataError",
    "MissingData",
    "atomic",
    "cache_folder",
    "fault",
    "find",
    "is_offline",
    "user_folder",
]

DEPTH = 4
# Folders of pictures can be found but are not searched: they hold up to a million files.
_PICTURES = re.compile(
    r"images|segmentations|img_\w*celeba|data_(256|large)\w*|places365_standard|\d{3}\..+"
)


def user_folder() -> Path | None:
    """The folder that ``SPURIOUS_DATA`` names."""
    if not (name := os.environ.get("SPURIOUS_DATA")):
        return None
    if not (folder := Path(name).expanduser().absolute()).is_dir():
        raise DataError(f"SPURIOUS_DATA is {name}, which is not a folder")
    return folder


def find(pattern: str, roots: list[Path] | None = None) -> list[Path]:
    """The files and folders whose whole name matches, in any letter case; the user's first."""
    wanted = re.compile(pattern, re.IGNORECASE)
    roots = roots or [root for root in (user_folder(), cache_folder()) if root]
    return [path for root in roots for path in _walk(root, DEPTH) if wanted.fullmatch(path.name)]


def _walk(path: Path, depth: int) -> Iterator[Path]:
    yield path
    if depth and path.is_dir() and os.access(path, os.R_OK) and not _PICTURES.fullmatch(path.name):
        for child in sorted(path.iterdir()):
            if not child.name.startswith("."):
                yield from _walk(child, depth - 1)
