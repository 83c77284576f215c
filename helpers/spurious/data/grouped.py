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

    def subset(self, rows: np.ndarray | slice) -> "Rows":
        return Rows(self.path, self.index[rows])


@dataclass(frozen=True)
class GroupedData:
    """Inputs with a label and a spurious attribute, both from 0 to ``classes`` − 1, for each row.

    Images are uint8 with shape (rows, channels, height, width); other inputs are float32.
    ``environment`` numbers the source of each row, from 0. ``auxiliary`` holds side information,
    one float32 column for each variable, which only ZIN reads.
    """

    x: np.ndarray | Rows
    label: np.ndarray
    attribute: np.ndarray
    environment: np.ndarray | None = None
    auxiliary: np.ndarray | None = None
    classes: int = 2

    def __post_init__(self) -> None:
        if not len(self.x) == len(self.label) == len(self.attribute):
            raise ValueError("x, label and attribute must have the same number of rows")

    def __len__(self) -> int:
        return len(self.label)

    def take(self, rows: np.ndarray | slice) -> "GroupedData":
        """Some of the rows, with all that belongs to them."""
        x = self.x.subset(rows) if isinstance(self.x, Rows) else self.x[rows]
        columns = (self.label, self.attribute, self.environment, self.auxiliary)
        label, attribute, environment, auxiliary = (c if c is None else c[rows] for c in columns)
        return GroupedData(x, label, attribute, environment, auxiliary, self.classes)  # type: ignore[arg-type]

    @property
    def group(self) -> np.ndarray:
        """classes × label + attribute. With two classes, 0 and 3 are the groups that agree."""
        return self.classes * self.label + self.attribute

    @property
    def counts(self) -> np.ndarray:
        """The size of each group."""
        return np.bincount(self.group, minlength=self.classes**2)

    @property
    def conflicts(self) -> np.ndarray:
        """Whether each row's attribute disagrees with its label."""
        return self.label != self.attribute

    @property
    def zeta(self) -> float:
        """The share of rows whose attribute agrees with their label."""
        return float(np.mean(self.label == self.attribute))


class Splits(NamedTuple):
    """Training rows at the ratio asked for. In the validation rows the attribute says nothing.

    Nor does it in the test rows, except in Colored MNIST I, where it is misleading.
    """

    train: GroupedData
    validation: GroupedData
    test: GroupedData


def time_stamps(environment: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """An auxiliary variable from −1 to 1, as if the first environment had been collected first."""
    return (environment - rng.random(len(environment))).astype(np.float32)[:, None]
