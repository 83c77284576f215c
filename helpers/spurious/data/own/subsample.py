"""Split a user's examples, and thin the training rows to a ratio."""

import numpy as np

from spurious.data.grouped import Splits
from spurious.data.own.pool import TEST, TRAIN, VALIDATION, Pool
from spurious.data.sources.folders import DataError

HELD_OUT = {TEST: 0.3, VALIDATION: 0.15}


def assign_splits(pool: Pool, seed: int) -> np.ndarray:
    """Each row's split. One that the file lacks is taken from the training rows.

    Its classes are equal and its attribute says nothing, so its size is set by the scarcest group.
    """
    parts = np.full(len(pool.label), TRAIN) if pool.split is None else pool.split.copy()
    rng, others = np.random.default_rng([seed, 0]), len(pool.labels) - 1
    cells = [[rng.permutation(rows) for rows in pair] for pair in _cells(pool, parts)]
    scarcest = min(
        len(rows) / k
        for pair in cells
        for rows, k in zip(pair, (1, others), strict=True)
        if len(rows)
    )
    start = 0
    for part, share in HELD_OUT.items():
        if not (parts == part).any():
            size = max(int(share * scarcest), 1)
            for agreeing, conflicting in cells:
                parts[agreeing[start : start + size]] = part
                parts[conflicting[start * others : (start + size) * others]] = part
            start += size
    if len(set(pool.label[parts == TRAIN])) <= others:
        raise DataError("a class has too few rows to leave any for training")
    return parts


def own_zeta(pool: Pool) -> float:
    """The ratio of all the training rows, which is the same for every seed."""
    agrees = pool.label == pool.attribute
    return round(float(agrees[assign_splits(pool, 0) == TRAIN].mean()), 6)


def at_ratio(
    pool: Pool, zeta: float, seed: int, rows: int | None = None, image_size: int | None = None
) -> Splits:
    """At the data's own ratio, every training row. At another, as many as equal classes allow."""
    parts, data = assign_splits(pool, seed), pool.grouped(image_size)
    train = np.flatnonzero(parts == TRAIN)
    rng = np.random.default_rng([seed, 1])
    if rows or zeta != own_zeta(pool):
        cells = _cells(pool, parts)
        agreeing, conflicting = (min(map(len, kind)) for kind in zip(*cells, strict=True))
        most = int(
            min(n / share for n, share in ((agreeing, zeta), (conflicting, 1 - zeta)) if share)
            + 1e-9
        )
        each = rows // len(cells) if rows else most
        if not 0 < each <= most:
            raise DataError(
                f"at zeta = {zeta:g} these data give {most * len(cells):,} training rows: a class "
                "has "
                f"only {agreeing:,} that agree with its attribute, or {conflicting:,} that do not"
            )
        sizes = (round(zeta * each), each - round(zeta * each))
        train = np.concatenate(
            [
                rng.permutation(kind)[:n]
                for pair in cells
                for kind, n in zip(pair, sizes, strict=True)
            ]
        )
    held_out = (data.take(np.flatnonzero(parts == part)) for part in (VALIDATION, TEST))
    return Splits(data.take(np.sort(train)), *held_out)


def _cells(pool: Pool, parts: np.ndarray) -> list[list[np.ndarray]]:
    """For each class, its training rows that agree with the attribute, and those that do not."""
    if not (train := parts == TRAIN).any():
        raise DataError("split names no training rows")
    agrees = pool.label == pool.attribute
    return [
        [np.flatnonzero(train & (pool.label == c) & kind) for kind in (agrees, ~agrees)]
        for c in range(len(pool.labels))
    ]
