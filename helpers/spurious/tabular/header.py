"""Find the row that names a table's columns, below any title lines."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from spurious.parsing import plain

HEAD = 50  # the header is among this many rows


class Header(NamedTuple):
    """A row, how many of the expected names and filled cells it has, and its place from 0."""

    row: list[str]
    matches: int
    filled: int
    place: int

    @property
    def merit(self) -> tuple[int, int, int]:
        return self.matches, self.filled, -self.place


def find_header(rows: Iterable[list[str]], expected: Sequence[str]) -> Header:
    """The row with most of the names, in any letter case; then the fullest; then the first."""
    wanted = set(map(plain, expected))
    candidates = [
        Header(row, len(wanted & set(map(plain, row))), sum(map(bool, row)), place)
        for place, row in enumerate(islice(rows, HEAD))
    ]
    return max(candidates, key=lambda header: header.merit, default=Header([], 0, 0, 0))
