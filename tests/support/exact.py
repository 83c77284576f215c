"""The two-feature theory in 60-digit arithmetic, by other means than the package uses."""

import mpmath as mp
import numpy as np

mp.mp.dps = 60


def stationary_points(a, b, zeta):
    """Every root of equation 26 for ζ > ½, from sign changes on a fine grid."""
    a, b, zeta = map(mp.mpf, (a, b, zeta))
    omega = mp.log(zeta / (1 - zeta)) / 2

    def excess(x):
        return x + a * b * mp.tanh(x) / (a + b * mp.tanh(x) ** 2) - omega

    grid = np.geomspace(1e-22, 1.01 * float(omega), 60_000)
    t = np.tanh(grid)
    over = grid + float(a * b) * t / (float(a) + float(b) * t**2) > float(omega)
    cells = np.flatnonzero(over[1:] != over[:-1])
    return [mp.tanh(mp.findroot(excess, (grid[i], grid[i + 1]), solver="anderson")) for i in cells]


def optimum(a, b, zeta):
    if zeta < 0.5:
        return -optimum(a, b, 1 - mp.mpf(zeta))

    def gain_over_zeta(tau):  # mpmath's exponents are unbounded, so nothing underflows
        spread = mp.sqrt(a + b * tau**2)
        return (1 - mp.mpf(zeta)) * mp.ncdf((a - tau * b) / spread) - zeta * mp.ncdf(
            -(a + tau * b) / spread
        )

    return max(stationary_points(a, b, zeta), key=gain_over_zeta)
