"""The quantities behind Li et al.'s equations 1 and 2, and the environments that they infer."""

import torch
from torch import Tensor


def slopes(logits: Tensor, label: Tensor) -> Tensor:
    """g: the derivative of each row's cross-entropy with respect to a multiplier w, at w = 1.

    It is the mean of the logits under the model's own probabilities, minus the true class's logit.
    """
    gaps = logits - logits.gather(1, label[:, None])
    return (logits.softmax(1) * gaps).sum(1)


def squared_mean(total: Tensor, squares: Tensor, count: Tensor, is_whole: bool) -> Tensor:
    """The square of a mean, from the sum of the values, that of their squares, and their count.

    The square of a sample's mean is too large by the mean's variance. Averaging the products of
    all pairs of different rows has no such bias. With fewer than two rows it gives 0.
    """
    if is_whole:
        return (total / count.clamp(min=1)) ** 2
    return (count > 1) * (total**2 - squares) / (count * (count - 1)).clamp(min=1)


def invariant_penalty(g: Tensor, q: Tensor) -> Tensor:
    """Equation 2, summed over two environments. ``q`` is each row's share in the second."""
    return (q * g).mean() ** 2 + ((1 - q) * g).mean() ** 2


def infer(g: Tensor) -> Tensor:
    """The exact maximiser of equation 2: the rows with a positive slope are the second part."""
    return g > 0


def infer_by_ascent(g: Tensor, steps: int, generator: torch.Generator) -> Tensor:
    """The same by Adam from a random start, as Creager et al. (2021) do it."""
    free = torch.randn(len(g), generator=generator).to(g.device).requires_grad_()
    optimiser = torch.optim.Adam([free], lr=0.001, maximize=True)
    for _ in range(steps):
        optimiser.zero_grad()
        (invariant_penalty(g, free.sigmoid()) / 2).backward()
        optimiser.step()
    part = free.detach() > 0
    return part if g[part].sum() >= g[~part].sum() else ~part  # either naming is a maximum
