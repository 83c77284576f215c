"""The embedded copy of MNIST: every second row and column of all 70,000 digits."""

from functools import cache
from pathlib import Path

import numpy as np

from spurious.data.shortcut import Images
from spurious.data.sources.source import Source
from spurious.files import digest

FILE = Path(__file__).parents[1] / "embedded" / "mnist-14x14.npz"


@cache
def read() -> Images:
    with np.load(FILE, allow_pickle=False) as arrays:
        return Images(**arrays)


MINI = Source(
    "mini-mnist", lambda: FILE, lambda: digest(read()), manual="nothing: it comes with the package"
)
