"""Turn arguments into float arrays, and refuse values outside the theory's domain."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]


def checked(name: str, value: ArrayLike, holds: Callable[[Array], ArrayLike], rule: str) -> Array:
    try:
        array = np.asarray(value, dtype=float)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be a number or an array of numbers, not {value!r}") from None
    if not (valid := np.asarray(holds(array))).all():
        raise ValueError(f"{name} must be {rule}, not {array[~valid].flat[0]:g}")
    return array


def finite(name: str, value: ArrayLike) -> Array:
    return checked(name, value, np.isfinite, "finite")


def separability(name: str, value: ArrayLike) -> Array:
    # The limits only keep products such as m⁴ within floating point.
    rule = "a squared distance: positive, from 1e-30 to 1e30"
    return checked(name, value, lambda m: (m >= 1e-30) & (m <= 1e30), rule)


def separabilities(m_inv: ArrayLike, m_spur: ArrayLike) -> tuple[Array, Array]:
    return separability("m_inv", m_inv), separability("m_spur", m_spur)


def open_ratio(name: str, value: ArrayLike) -> Array:
    return checked(name, value, lambda p: (p > 0) & (p < 1), "strictly between 0 and 1")


def ratio(name: str, value: ArrayLike) -> Array:
    return checked(name, value, lambda p: (p >= 0) & (p <= 1), "between 0 and 1")
