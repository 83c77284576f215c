"""Write the embedded digits again from full-size MNIST.

python -m spurious.data.embedded.regenerate
"""

from pathlib import Path

import numpy as np

from spurious.data.sources import mini, mnist


def regenerate(file: Path = mini.FILE) -> None:
    mnist.MNIST.require()
    full = mnist.read("mnist")
    small = full._replace(train_x=full.train_x[..., ::2, ::2], test_x=full.test_x[..., ::2, ::2])
    np.savez_compressed(file, **small._asdict())


if __name__ == "__main__":
    regenerate()
    print(f"Wrote {mini.FILE}")
