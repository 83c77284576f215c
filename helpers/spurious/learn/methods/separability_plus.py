"""This book's own method: separability and balance together."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from spurious.learn.groups import group_means
from spurious.learn.methods.base import Batch, Method, Task
from spurious.learn.networks import Output
from spurious.parsing import NonNegative, Share

FULL_COVARIANCE = 256  # a wider embedding gets a diagonal one


def mahalanobis_ratio(embedding: Tensor, group: Tensor, shrinkage: float) -> Tensor:
    """√(m_spur / m_inv), with the groups' pooled covariance shrunk towards a sphere.

    At a shrinkage of 1 it is equation 7. It is 0 in a batch that lacks a group.
    """
    means, counts = group_means(embedding, group)
    spread = embedding - means[group]
    floor = shrinkage * spread.square().mean() + 1e-8
    directions = torch.stack(
        [means[1] + means[3] - means[0] - means[2], means[2] + means[3] - means[0] - means[1]], 1
    )
    if (width := embedding.shape[1]) <= FULL_COVARIANCE:
        covariance = (1 - shrinkage) * spread.T @ spread / len(spread)
        whitened = torch.linalg.solve_ex(
            covariance + floor * torch.eye(width, device=group.device), directions
        )[0]
    else:
        whitened = directions / ((1 - shrinkage) * spread.square().mean(0) + floor)[:, None]
    m_spur, m_inv = (directions * whitened).sum(0).clamp(min=1e-12)
    return (counts > 0).all() * (m_spur / m_inv).sqrt()


class SeparabilityPlus(Method):
    """Draw rare groups more often, give them a margin, and penalise the Mahalanobis ratio."""

    needs_groups = True
    head_start: Tensor

    def __init__(
        self,
        weight: NonNegative = 0.1,
        shrinkage: Share = 0.1,
        balance: Share = 0.3,
        margin: NonNegative = 0.8,
    ) -> None:
        super().__init__()
        self.weight, self.shrinkage, self.balance, self.margin = weight, shrinkage, balance, margin

    def prepare(self, task: Task) -> None:
        task.check_two_by_two("separability-plus")
        sizes = torch.tensor(task.group_sizes).clamp(min=1).view(2, 2)
        self.register_buffer("head_start", self.margin * sizes.log().T)  # [attribute, class]

    def row_weights(self, side: dict[str, np.ndarray]) -> np.ndarray:
        return np.bincount(side["group"])[side["group"]] ** -float(self.balance)

    def loss(self, output: Output, batch: Batch) -> Tensor:
        logits = output.logits + self.head_start[batch.group % 2]
        risk = batch.mean(cross_entropy(logits, batch.label, reduction="none"))
        return risk + self.weight * mahalanobis_ratio(output.embedding, batch.group, self.shrinkage)


class InferredSeparabilityPlus(SeparabilityPlus):
    """The same with no attributes: the VAE's prediction stands in for each row's."""

    reference = "vae"
