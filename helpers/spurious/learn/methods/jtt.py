"""Just Train Twice, of Liu et al. (2021). Its first stage is EIIL's: an ERM reference's errors."""

import numpy as np

from spurious.learn.methods.reweight import Reweight
from spurious.parsing import NonNegative


class JTT(Reweight):
    """Each row that the reference got wrong is drawn as if it had ``copies`` extra copies."""

    reference = "erm"
    reference_epochs = 1
    needs_groups = False
    needs_environments = True

    def __init__(self, copies: NonNegative = 50.0) -> None:
        super().__init__()
        self.copies = copies

    def row_weights(self, side: dict[str, np.ndarray]) -> np.ndarray:
        return 1.0 + self.copies * side["environment"]
