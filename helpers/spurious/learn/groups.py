"""Sums and means over groups, written so that the host never waits for the device."""

from contextlib import AbstractContextManager, nullcontext

import torch
from torch import Tensor


def full_precision(tensor: Tensor) -> AbstractContextManager:
    """Suspend any mixed precision on the tensor's device."""
    kind = tensor.device.type
    is_mixed = torch.amp.is_autocast_available(kind) and torch.is_autocast_enabled(kind)
    return torch.autocast(kind, enabled=False) if is_mixed else nullcontext()


def group_sums(values: Tensor, group: Tensor, groups: int = 4) -> tuple[Tensor, Tensor]:
    """Each group's sum of ``values``, and its count."""
    values = values.to(torch.promote_types(values.dtype, torch.float32))
    member = (group == torch.arange(groups, device=group.device)[:, None]).to(values.dtype)
    with full_precision(values):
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
