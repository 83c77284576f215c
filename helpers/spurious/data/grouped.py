"""The containers that every builder returns."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np


@dataclass(frozen=True)
class Rows:
    """Some rows of a uint8 .npy file, read only when they are indexed.

    The file is mapped afresh for each read, so memory holds one batch and not all it has seen.
    """

    path: Path
    index: np.ndarray
    dtype = np.dtype(np.uint8)

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.index), *np.load(self.path, mmap_mode="r").shape[1:])

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, rows: Any) -> np.ndarray:
        return np.array(np.load(self.path, mmap_mode="r")[self.index[rows]])

    def subset(self, rows: np.ndarray) -> "Rows":
        return Rows(self.path, self.index[rows])


@dataclass(frozen=True)
class GroupedData:
    """Inputs with a label and a spurious attribute, both 0 or 1, for each row.

    Images are uint8 with shape (rows, channels, height, width); other inputs are float32.
    """

    x: np.ndarray | Rows
    label: np.ndarray
    attribute: np.ndarray
    environment: np.ndarray | None = None

    def __post_init__(self) -> None:
        if not len(self.x) == len(self.label) == len(self.attribute):
            raise ValueError("x, label and attribute must have the same number of rows")

    def __len__(self) -> int:
        return len(self.label)

    @property
    def group(self) -> np.ndarray:
        """2 × label + attribute, so 0 and 3 are the majority groups when ζ > ½."""
        return 2 * self.label + self.attribute

    @property
    def counts(self) -> np.ndarray:
        """The size of each of the four groups."""
        return np.bincount(self.group, minlength=4)

    @property
    def zeta(self) -> float:
        """The share of rows whose attribute agrees with their label."""
        return float(np.mean(self.label == self.attribute))


class Splits(NamedTuple):
    """Training rows at the ratio asked for; validation and test rows at ζ = ½."""

    train: GroupedData
    validation: GroupedData
    test: GroupedData
