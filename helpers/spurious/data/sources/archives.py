"""Read the files of a data set alike from a folder, a tar archive or a zip archive."""

import gzip
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from spurious.files import cache_folder, digest

ARCHIVE = r"\.(zip|tgz|tar|tar\.(gz|bz2|xz))"
UNREADABLE = (
    EOFError,
    gzip.BadGzipFile,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
)


def looks_like_archive(path: Path) -> bool:
    """Whether it has an archive's name, and also begins or ends like one."""
    try:
        return (
            path.is_file()
            and _is_archive(path)
            and (zipfile.is_zipfile(path) or tarfile.is_tarfile(path))
        )
    except UNREADABLE:
        return False


def is_cut_short(path: Path) -> bool:
    """Whether a tar or gzip file ends too early. One that has passed is not read again."""
    state = path.stat()
    if path.suffix.lower() == ".tar":
        return state.st_size % tarfile.BLOCKSIZE > 0
    key = digest([f"{path} {state.st_size} {state.st_mtime_ns}".encode()])
    passed = cache_folder() / ".checked" / key
    if passed.exists():
        return False
    try:
        with gzip.open(path) as content:
            while content.read(1 << 24):
                pass
    except (EOFError, zlib.error):
        return True
    except gzip.BadGzipFile:  # another kind of archive, which says so itself when it is opened
        return False
    with suppress(OSError):
        passed.parent.mkdir(parents=True, exist_ok=True)
        passed.touch()
    return False


def _is_archive(path: Path) -> bool:
    return bool(re.search(f"{ARCHIVE}$", path.name, re.IGNORECASE))


def members(path: Path, pattern: str) -> Iterator[tuple[str, IO[bytes]]]:
    """The name and the open file of each member whose path ends in ``pattern``.

    ``path`` is an archive, a folder (its own files only) or a single file. Nothing is unpacked to
    disk, so each file is valid only until the next is yielded.
    """
    wanted = re.compile(f"(^|/)({pattern})$", re.IGNORECASE).search
    if path.is_dir() or not _is_archive(path):
        for child in sorted(path.iterdir()) if path.is_dir() else [path]:
            if child.is_file() and wanted(child.name):
                with child.open("rb") as file:
                    yield child.name, file
    elif path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            for name in filter(wanted, archive.namelist()):
                with archive.open(name) as member:
                    yield name, member
    else:
        with tarfile.open(path) as tar:
            for info in tar:
                if info.isfile() and wanted(info.name) and (stream := tar.extractfile(info)):
                    yield info.name, stream
