"""Sums and means over groups, written so that the host never waits for the device."""

import torch
from torch import Tensor


def group_sums(values: Tensor, group: Tensor, groups: int = 4) -> tuple[Tensor, Tensor]:
    """Each group's sum of ``values``, and its count."""
    member = (group == torch.arange(groups, device=group.device)[:, None]).to(values.dtype)
    return member @ values, member.sum(1)


def group_means(values: Tensor, group: Tensor, groups: int = 4) -> tuple[Tensor, Tensor]:
    """Each group's mean of ``values``, 0 for a group with no rows, and its count."""
    sums, counts = group_sums(values, group, groups)
    return sums / counts.clamp(min=1).view(groups, *[1] * (values.ndim - 1)), counts


def separability_ratio(means: Tensor) -> Tensor:
    """Equations 7 and 8, from the mean embedding of each group (2 × label + attribute)."""
    spurious = (means[1] + means[3]) - (means[0] + means[2])
    invariant = (means[2] + means[3]) - (means[0] + means[1])
    return spurious.norm() / invariant.norm().clamp(min=1e-12)
