"""Wang and Wang's regularizer."""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from spurious.learn.groups import group_means, separability_ratio
from spurious.learn.methods.base import Batch, Method, Task
from spurious.learn.networks import Output


class Separability(Method):
    """Cross-entropy plus equation 7, in the batches that hold a row of all four groups."""

    needs_groups = True
    applied: Tensor
    steps: Tensor

    def __init__(self, weight: float) -> None:
        super().__init__()
        self.weight = weight
        self.register_buffer("applied", torch.tensor(0))
        self.register_buffer("steps", torch.tensor(0))

    def prepare(self, task: Task) -> None:
        if task.classes != 2:
            raise ValueError(f"separability is for two classes, and these data have {task.classes}")

    def loss(self, output: Output, batch: Batch) -> Tensor:
        means, counts = group_means(output.embedding, batch.group)
        applies = (counts > 0).all()
        self.applied += applies
        self.steps += 1
        penalty = applies * separability_ratio(means)
        return cross_entropy(output.logits, batch.label) + self.weight * penalty

    def diagnostics(self) -> dict[str, float | list[float]]:
        return {"applied_share": int(self.applied) / int(self.steps)}
