"""What is recorded in each epoch, for every method alike."""

from math import isfinite
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from spurious.learn.groups import group_sums, separability_ratio
from spurious.learn.networks import Output

LISTED_GROUPS = 100  # with more, each group's accuracy in each epoch would swell the record


class Tally:
    """Running sums per group. They stay on the device until ``summary`` reads them."""

    def __init__(self, classes: int, attributes: int | None = None) -> None:
        self.groups, self.sums = classes * (attributes or classes), torch.tensor(0.0)

    @torch.no_grad()
    def add(self, output: Output, label: Tensor, group: Tensor) -> None:
        right = (output.logits.argmax(1) == label).float()
        loss = cross_entropy(output.logits, label, reduction="none")
        columns = [torch.ones_like(loss), right, loss]
        if self.groups == 4:
            columns.append(output.embedding)
        self.sums = group_sums(torch.column_stack(columns), group, self.groups)[0] + self.sums

    def summary(self, sizes: list[int]) -> dict[str, Any]:
        """Groups count by their ``sizes`` in the split, however often they were drawn.

        The separability ratio is defined for two classes and two attribute values only.
        """
        sums = self.sums.cpu().double()
        seen = sums[:, 0] > 0
        means = sums[:, 1:] / sums[:, :1]
        weights = torch.tensor(sizes, dtype=torch.double)[seen]
        accuracy, loss = weights @ means[seen, :2] / weights.sum()
        entry: dict[str, Any] = {
            "accuracy": _number(accuracy),
            "worst_group_accuracy": _number(means[seen, 0].min()),
            "loss": _number(loss),
        }
        if self.groups <= LISTED_GROUPS:
            entry["groups"] = [_number(value) for value in means[:, 0].tolist()]
        if self.groups == 4:
            entry["separability"] = _number(separability_ratio(means[:, 2:]))
        return entry


def _number(value: Tensor | float) -> float | None:
    return float(f"{value:.5g}") if isfinite(value) else None
