"""Where data is looked for: the user's folder, which is only read, and our cache."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import platformdirs

DEPTH = 4
# Folders of pictures can be found but are not searched: they hold up to a million files.
_PICTURES = re.compile(
    r"images|segmentations|img_\w*celeba|data_(256|large)\w*|places365_standard|\d{3}\..+"
)


class DataError(ValueError):
    """Data that is damaged, or is not what its name says."""


class MissingData(DataError):
    """Data that is not on this machine."""


def cache_folder() -> Path:
    """Downloads and derived files go here: ``SPURIOUS_CACHE``, or the user's cache folder."""
    return Path(
        os.environ.get("SPURIOUS_CACHE") or platformdirs.user_cache_dir("spurious")
    ).expanduser()


def is_offline() -> bool:
    """Whether ``SPURIOUS_OFFLINE`` forbids downloads, as it does in every cluster job."""
    return os.environ.get("SPURIOUS_OFFLINE", "0") not in ("", "0")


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


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A hidden path to write to, which becomes ``path`` only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid4().hex[:8]}-{path.name}")
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def fault(path: Path) -> str:
    """Say why a file failed its check."""
    with path.open("rb") as file:
        start = file.read(512).lstrip().lower()
    if not start:
        return "is empty"
    if re.search(rb"<(!doctype html|html|head|body)", start):
        return "is a web page (often a host's quota or error page), not the data"
    return "is damaged, or is not the expected file"
