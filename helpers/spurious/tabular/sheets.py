"""The rows of a delimited text file or of a workbook, as lists of text."""

import codecs
import csv
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from spurious.files import DataError

Sheet = Callable[[], Iterator[list[str]]]
MAX_UNPACKED = 300_000_000  # bytes of a workbook, which is held in memory whole

# Bytes that are not UTF-8 are read as Windows-1252, which extends Latin-1.
codecs.register_error(
    "spurious-latin",
    lambda e: (e.object[e.start : e.end].decode("cp1252", "replace"), e.end),  # type: ignore[union-attr]
)


def delimited(path: Path) -> dict[str, Sheet]:
    """One way to read the file for each delimiter."""
    with path.open("rb") as file:
        start = file.read(4096)
    encoding = "utf-16" if start[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    if encoding != "utf-16" and (b"\0" in start or start[:1] == b"\x80"):
        raise DataError(f"{path} is not a table. Save it as CSV or TSV in UTF-8, Parquet or xlsx")
    return {delimiter: partial(_text_rows, path, encoding, delimiter) for delimiter in ",;\t|"}


def count_lines(path: Path) -> int:
    """Of a text file with any kind of line end, in a small part of the time that reading takes."""
    feeds = returns = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            feeds += block.count(b"\n")
            returns += block.count(b"\r")
    return feeds or returns


def _text_rows(path: Path, encoding: str, delimiter: str) -> Iterator[list[str]]:
    with path.open(encoding=encoding, errors="spurious-latin", newline="") as file:
        reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True)
        try:
            yield from reader
        except csv.Error:
            raise DataError(
                f"{path} has a quotation mark that is never closed, or a huge cell, "
                f"before line {reader.line_num:,}"
            ) from None


def workbook(path: Path) -> dict[str, Sheet]:
    """The worksheets by name."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size > MAX_UNPACKED:
            raise DataError(
                f"{path} unpacks to {size / 1e6:,.0f} MB, and the limit for a workbook is "
                f"{MAX_UNPACKED / 1e6:,.0f} MB. Save it as CSV or Parquet"
            )
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        return {name: partial(_cells, book.get_sheet_by_name(name)) for name in book.sheet_names}
    except (zipfile.BadZipFile, CalamineError):
        raise DataError(f"{path} is damaged, or is not an xlsx workbook") from None


def _cells(sheet: Any) -> Iterator[list[str]]:
    rows = sheet.iter_rows() if sheet.height else ()
    return (list(map(str, row)) for row in rows)
