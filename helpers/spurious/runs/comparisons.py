"""Compare two methods on the same data, seed by seed."""

from typing import NamedTuple

import pandas as pd
from scipy.special import stdtrit


class Difference(NamedTuple):
    """A mean difference and its 95% interval, as fractions. It prints in points."""

    mean: float
    low: float
    high: float

    def __repr__(self) -> str:
        return f"{100 * self.mean:+.1f} [{100 * self.low:+.1f}, {100 * self.high:+.1f}]".replace(
            "-", "−"
        )


def paired(runs: pd.DataFrame, method: str, baseline: str, figure: str = "accuracy") -> Difference:
    """``method`` minus ``baseline``, with Student's interval over the seeds.

    Each seed gives one number: the mean difference over the settings that both methods have. So
    the interval is about the luck of the seed, and is not widened by the effect of ζ.
    """
    settings = [name for name in ("dataset", "model", "zeta", "label_noise") if name in runs]
    wide = runs.pivot(index=[*settings, "seed"], columns="method", values=figure)
    by_seed = (wide[method] - wide[baseline]).dropna().groupby("seed").mean()
    half = stdtrit(len(by_seed) - 1, 0.975) * by_seed.sem()
    return Difference(by_seed.mean(), by_seed.mean() - half, by_seed.mean() + half)
