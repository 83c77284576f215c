"""Average an image or a feature map down to a given size, on any device."""

from functools import cache
from math import ceil

import torch
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d


def average_to(x: Tensor, size: tuple[int, ...]) -> Tensor:
    """PyTorch's adaptive average. Off the CPU it is computed as two matrix products.

    MPS refuses sizes that do not divide evenly, and CUDA's gradient differs from run to run.
    """
    if x.device.type == "cpu":
        return adaptive_avg_pool2d(x, (size[0], size[1]))
    return average_by_products(x, size)


def average_by_products(x: Tensor, size: tuple[int, ...]) -> Tensor:
    rows, columns = (_windows(x.shape[2 + i], size[i], x.device).to(x.dtype) for i in (0, 1))
    return rows @ x @ columns.T


@cache
def _windows(before: int, after: int, device: torch.device) -> Tensor:
    """Row i averages the positions that output i covers."""
    matrix = torch.zeros(after, before)
    for i in range(after):
        start, stop = i * before // after, ceil((i + 1) * before / after)
        matrix[i, start:stop] = 1 / (stop - start)
    return matrix.to(device)
