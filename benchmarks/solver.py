"""Time the vectorised optimum against a loop of SciPy root-finding, in one run.

python benchmarks/solver.py
"""

from math import log, tanh
from time import perf_counter

import numpy as np
from scipy.optimize import brentq

from spurious import theory

SOLVES, LOOPED = 1_000_000, 20_000


def one_root(a: float, b: float, zeta: float) -> float:
    """Some root of equation 26. Where there are three, it need not be the optimum."""
    omega = log(zeta / (1 - zeta)) / 2
    return tanh(brentq(lambda x: x + a * b * tanh(x) / (a + b * tanh(x) ** 2) - omega, 0, omega))


def main() -> None:
    rng = np.random.default_rng(0)
    a, b = 10 ** rng.uniform(-3, 4, (2, SOLVES))
    zeta = 1 - 10 ** rng.uniform(-12, -0.31, SOLVES)

    start = perf_counter()
    tau = theory.optimal_tau(a, b, zeta)
    ours = perf_counter() - start

    start = perf_counter()
    looped = list(map(one_root, *(values[:LOOPED].tolist() for values in (a, b, zeta))))
    ratio = (perf_counter() - start) / LOOPED / (ours / SOLVES)
    print(f"{SOLVES:,} optima in {ours:.2f} s: {ratio:.1f} times the rate of a SciPy loop")
    print(f"The loop found the optimum in {np.isclose(looped, tau[:LOOPED]).mean():.1%} of cases")


if __name__ == "__main__":
    main()
