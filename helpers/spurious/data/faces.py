"""CelebA: black hair (1) against blond (0), with its attribute Male as the shortcut."""

from math import floor, inf

import numpy as np

from spurious.data.grouped import GroupedData, Splits
from spurious.data.sources import celeba
from spurious.data.sources.photos import decoded
from spurious.files import DataError

TEST_PER_GROUP = 200


def hair(zeta: float, seed: int, *, image_size: int) -> Splits:
    """The largest training set with that ratio, so its size changes with ζ."""
    photos, flags = celeba.read(("Black_Hair", "Blond_Hair", "Male"))
    kept = np.flatnonzero(flags[:, 0] != flags[:, 1])
    label, attribute = flags[kept, 0].astype(int), flags[kept, 2].astype(int)
    rng = np.random.default_rng([seed, 0])
    groups = [rng.permutation(np.flatnonzero(2 * label + attribute == g)) for g in range(4)]
    if (test := min(TEST_PER_GROUP, min(map(len, groups)) // 4)) < 2:
        raise DataError("CelebA needs at least 8 faces in each group of hair colour and gender")
    held = test + test // 2
    spare = [len(group) - held for group in groups]
    agree, disagree = largest_sizes(min(spare[0], spare[3]), min(spare[1], spare[2]), zeta)
    sizes = (agree, disagree, disagree, agree)
    parts = [
        [group[held : held + size] for group, size in zip(groups, sizes, strict=True)],
        [group[test:held] for group in groups],
        [group[:test] for group in groups],
    ]
    x = decoded([photos[i] for i in kept], image_size)
    return Splits(
        *(GroupedData(x.subset(r), label[r], attribute[r]) for r in map(np.concatenate, parts))
    )


def largest_sizes(agreeing: int, disagreeing: int, zeta: float) -> tuple[int, int]:
    """How many of the rows on offer to take of each kind. The rarer kind is rounded first."""
    if zeta < 0.5:
        return largest_sizes(disagreeing, agreeing, 1 - zeta)[::-1]
    odds = zeta / (1 - zeta) if zeta < 1 else inf
    minority = min(disagreeing, floor(agreeing / odds + 1e-9))
    return min(agreeing, round(minority * odds)) if minority else agreeing, minority
