"""DisEnt's network: an intrinsic and a bias encoder, and a head for each that reads both."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from spurious.learn.networks import Network, Output

FEATURES = 16


@dataclass(frozen=True)
class Paired(Output):
    """``logits`` are the intrinsic head's. Swapping gives each row the z_b of the row before it."""

    bias: Tensor
    swapped: Tensor
    swapped_bias: Tensor


class Twins(nn.Module):
    """Each head's gradient reaches only its own encoder."""

    def __init__(self, intrinsic: Network, bias: Network, classes: int) -> None:
        super().__init__()
        self.encoders = nn.ModuleList(
            nn.Sequential(n.body, nn.Linear(n.classifier.in_features, FEATURES), nn.ReLU())
            for n in (intrinsic, bias)
        )
        self.intrinsic_head = nn.Linear(2 * FEATURES, classes)
        self.bias_head = nn.Linear(2 * FEATURES, classes)

    def forward(self, x: Tensor) -> Paired:
        z_i, z_b = (encoder(x) for encoder in self.encoders)
        logits, bias = self.heads(z_i, z_b)
        # Batches come shuffled, so a shift by one row is a random swap.
        return Paired(logits, z_i.float(), bias, *self.heads(z_i, z_b.roll(1, 0)))

    def heads(self, z_i: Tensor, z_b: Tensor) -> tuple[Tensor, Tensor]:
        return (
            self.intrinsic_head(torch.cat([z_i, z_b.detach()], 1)).float(),
            self.bias_head(torch.cat([z_i.detach(), z_b], 1)).float(),
        )
