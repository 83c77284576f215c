"""Group subsampling: SUBG of Idrissi, Arjovsky, Pezeshki and Lopez-Paz (2022)."""

import numpy as np
import torch

from spurious.learn.methods.reweight import Reweight


class Subsample(Reweight):
    """Every group is cut once to the size of the smallest. An epoch keeps its number of steps."""

    def row_weights(self, side: dict[str, np.ndarray]) -> np.ndarray:
        order, weights = torch.randperm(len(side["group"])).numpy(), np.zeros(len(side["group"]))
        groups, sizes = np.unique(side["group"], return_counts=True)
        for group in groups:
            weights[order[side["group"][order] == group][: sizes.min()]] = 1
        return weights
