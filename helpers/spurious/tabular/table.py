"""Find named columns in a CSV, TSV, Parquet or xlsx file, however it was saved, and read them."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase
from itertools import islice
from operator import itemgetter
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from spurious.files import DataError
from spurious.tabular import sheets
from spurious.tabular.cells import plain, to_numbers, to_text
from spurious.tabular.header import find_header

MAX_BYTES = 1_000_000_000
MAX_ROWS = 10_000_000
CELLS = 8_000  # read at a time


class Table:
    """The header is the row that holds most of the ``expected`` names, in any letter case."""

    def __init__(self, path: str | Path, expected: Sequence[str], sheet: str | None = None) -> None:
        self.path = path = Path(path).expanduser()
        if not path.is_file():
            raise DataError(f"{path} is {'a folder' if path.is_dir() else 'not there'}")
        if (size := path.stat().st_size) > MAX_BYTES:
            raise DataError(f"{path} has {size:,} bytes, and the limit is {MAX_BYTES:,}")
        with path.open("rb") as file:
            magic = file.read(4)
        self.rows: sheets.Sheet | None = None
        if magic == b"PK\x03\x04":
            self._find_header(self._chosen(sheets.workbook(path), sheet), expected, True)
        elif sheet:
            raise DataError(f"{path} is not a workbook, so it has no sheet {sheet}")
        elif magic == b"PAR1":
            self.columns: list[str] = self._parquet().schema_arrow.names
        else:
            if size > MAX_ROWS:  # a row takes at least a byte
                self._check_rows(sheets.count_lines(path) - 1)
            self._find_header(sheets.delimited(path), expected, False)

    def read(
        self, text: Sequence[str] = (), numbers: Sequence[str] = (), max_values: int | None = None
    ) -> pd.DataFrame:
        """Columns under the names given. An empty cell is "" in text and NaN in numbers.

        Blank rows and repeats of the header are skipped. ``max_values`` limits the numbers.
        """
        names = list(dict.fromkeys([*text, *numbers]))
        places = [position(self.columns, name, self.path, twins=True) for name in names]
        twins = self._twins(places)
        parts, count = [], 0
        for batch in self._batches([*places, *(i for _, i in twins)]):
            for (k, _), twin in zip(twins, batch[len(places) :], strict=True):
                if not to_text(batch[k]).equals(to_text(twin)):
                    raise DataError(f"{self.path} has columns called {names[k]!r} that differ")
            self._check_rows(count := count + len(batch[0]))
            check_values(count * len(numbers), max_values)
            part = {
                name: to_numbers(values, name) if name in numbers else to_text(values)
                for name, values in zip(names, batch, strict=False)
            }
            parts.append(pd.DataFrame(part))
        if not count:
            raise DataError(f"{self.path} has a header but no rows")
        frame = pd.concat(parts, ignore_index=True)
        for name in text:
            if frame[name].str.contains("\n", regex=False).any():
                raise DataError(
                    f"{self.path}: a value of {name} spans lines. Is a quotation mark left open?"
                )
        return frame

    def _twins(self, places: list[int]) -> list[tuple[int, int]]:
        """Each later column with the name of a wanted one: that one's number, and its own place."""
        wanted = {self.columns[place]: (k, place) for k, place in enumerate(places)}
        later = ((wanted[name], i) for i, name in enumerate(self.columns) if name in wanted)
        return [(k, i) for (k, place), i in later if i != place]

    def _chosen(self, book: dict[str, sheets.Sheet], name: str | None) -> dict[str, sheets.Sheet]:
        chosen = {key: rows for key, rows in book.items() if not name or plain(key) == plain(name)}
        if not chosen:
            raise DataError(f"{self.path} has no sheet {name}. It has {', '.join(book)}")
        return chosen

    def _find_header(
        self, ways: dict[str, sheets.Sheet], expected: Sequence[str], is_book: bool
    ) -> None:
        headers = {way: find_header(rows(), expected) for way, rows in ways.items()}
        way = max(headers, key=lambda way: headers[way].merit)
        header = headers[way]
        if not header.filled:
            raise DataError(f"{self.path} is empty")
        rivals = [name for name in headers if headers[name].matches == header.matches]
        if is_book and header.matches and len(rivals) > 1:
            raise DataError(
                f"{self.path} has these columns on the sheets {', '.join(rivals)}; "
                "choose one with --sheet, or save it alone"
            )
        self.rows, self.start, self.header = ways[way], header.place + 1, header.row
        self.columns = [name.strip() for name in header.row]

    def _batches(self, places: list[int]) -> Iterator[list[pd.Series]]:
        if self.rows is None:
            yield from self._parquet_batches([self.columns[i] for i in places])
            return
        rows = self._regular(self.rows())
        while batch := list(islice(rows, CELLS // len(self.columns) + 1000)):
            yield [pd.Series(list(map(itemgetter(i), batch)), dtype="string") for i in places]

    def _regular(self, rows: Iterator[list[str]]) -> Iterator[list[str]]:
        header, width = self.header, len(self.header)
        for number, row in enumerate(islice(rows, self.start, None), self.start + 1):
            if len(row) != width:
                if "".join(row[width:]).strip():
                    raise DataError(
                        f"row {number:,} of {self.path} has {len(row)} cells, and the header has "
                        f"{width}. A value that holds the delimiter needs quotation marks"
                    )
                row = (row + [""] * width)[:width]
            if (row[0].strip() or "".join(row).strip()) and row != header:
                yield row

    def _parquet(self) -> parquet.ParquetFile:
        try:
            file = parquet.ParquetFile(self.path)
        except (pa.ArrowException, OSError):
            raise DataError(f"{self.path} is a damaged Parquet file") from None
        self._check_rows(file.metadata.num_rows)
        return file

    def _parquet_batches(self, names: list[str]) -> Iterator[list[pd.Series]]:
        for batch in self._parquet().iter_batches(columns=list(dict.fromkeys(names))):
            if nested := [name for name in names if pa.types.is_nested(batch[name].type)]:
                raise DataError(f"{nested[0]} holds lists; give each number a column of its own")
            yield [batch[name].to_pandas() for name in names]

    def _check_rows(self, count: int) -> None:
        if count > MAX_ROWS:
            raise DataError(f"{self.path} has more than {MAX_ROWS:,} rows, which is the limit")


def check_values(count: int, limit: int | None) -> None:
    if limit and count > limit:
        raise DataError(f"x has more than {limit:,} values, which is the limit; use fewer columns")


def position(
    columns: Sequence[str], name: str, owner: object = "the table", twins: bool = False
) -> int:
    """Where a column is. Letter case and spaces count only to tell two columns apart.

    With ``twins``, the first of several that are spelt alike will do.
    """
    alike = [i for i, column in enumerate(columns) if plain(column) == plain(name)]
    found = [i for i in alike if columns[i] == name] or alike
    if len(found) == 1 or (twins and len({columns[i] for i in found}) == 1):
        return found[0]
    listed = ", ".join(column[:40] for column in columns[:30] if column)
    listed = f"Its columns are {listed}, …" if len(columns) > 30 else f"Its columns are {listed}"
    if found:
        raise DataError(f"{owner} has {len(found)} columns called {name!r}. {listed}")
    hint = "".join(f" Did you mean {near}?" for near in get_close_matches(name, columns, 1))
    raise DataError(f"{owner} has no column {name!r}.{hint} {listed}")


def matching(columns: Sequence[str], patterns: Sequence[str]) -> list[str]:
    """Names, in which ``*`` stands for any text, as the columns that they mean."""
    names = []
    for pattern in patterns:
        form = plain(pattern).replace("[", "[[]")
        names += [c for c in columns if "*" in form and fnmatchcase(plain(c), form)] or [pattern]
    return list(dict.fromkeys(names))
