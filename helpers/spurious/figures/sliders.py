"""A slider is a short list of values, so that the static site can hold every position."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

_LABELS = {
    "zeta": "ζ",
    "zeta_train": "ζ_tr",
    "zeta_test": "ζ_te",
    "tau": "τ",
    "alpha": "α",
    "beta": "β",
}


class Slider:
    """It starts at the value nearest to ``start``, or in the middle."""

    def __init__(self, values: Iterable[Any], start: Any = None, label: str = "") -> None:
        self.values = [v.item() if isinstance(v, np.generic) else v for v in values]
        self.label = label
        if len(self.values) < 2:
            raise ValueError("a slider needs at least two values")
        if start is None:
            self.start = len(self.values) // 2
        elif isinstance(start, str):
            self.start = self.values.index(start)
        else:
            self.start = int(np.argmin(np.abs(np.subtract(self.values, start))))

    @property
    def texts(self) -> list[str]:
        return [f"{round(v, 12) + 0:.6g}" if isinstance(v, float) else str(v) for v in self.values]


def named(sliders: Mapping[str, Slider | Iterable[Any]]) -> dict[str, Slider]:
    """Make each a ``Slider``, with a label from its name if it has none."""
    result = {}
    for name, given in sliders.items():
        slider = given if isinstance(given, Slider) else Slider(given)
        label = slider.label or _LABELS.get(name, name)
        result[name] = Slider(slider.values, slider.values[slider.start], label)
    return result
