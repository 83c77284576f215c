"""Layers that give a network the inputs which its weights expect. Pixels arrive from 0 to 1."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate

from spurious.learn.pooling import average_to


class Standardise(nn.Module):
    """Subtract each channel's mean and divide by its deviation. The defaults are ImageNet's."""

    mean: Tensor
    deviation: Tensor

    def __init__(
        self,
        mean: Sequence[float] = (0.485, 0.456, 0.406),
        deviation: Sequence[float] = (0.229, 0.224, 0.225),
    ) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor(mean).view(-1, 1, 1))
        self.register_buffer("deviation", torch.tensor(deviation).view(-1, 1, 1))

    def forward(self, x: Tensor) -> Tensor:
        """A grey picture comes out with as many channels as there are means."""
        return (x - self.mean) / self.deviation


class Resize(nn.Module):
    """Stretch the whole picture to a size. No border is cut off, since a shortcut may lie there."""

    def __init__(self, size: tuple[int, ...], mode: str) -> None:
        super().__init__()
        self.size, self.mode = size, mode

    def forward(self, x: Tensor) -> Tensor:
        if x.shape[2:] == self.size:
            return x
        if x.shape[2] >= self.size[0] and x.shape[3] >= self.size[1]:
            return average_to(x, self.size)
        return interpolate(x, self.size, mode=self.mode)
