"""Wang and Wang's regularizer."""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, one_hot

from spurious.learn.losses import SeparabilityLoss
from spurious.learn.methods.base import Batch, Method, Task
from spurious.learn.networks import Output
from spurious.parsing import NonNegative


class Separability(Method):
    """Cross-entropy plus equation 7, in the batches that hold a row of all four groups."""

    needs_groups = True
    applied: Tensor
    steps: Tensor

    def __init__(self, weight: NonNegative = 1.0) -> None:
        super().__init__()
        self.weight, self.regularizer = weight, SeparabilityLoss()
        self.register_buffer("applied", torch.tensor(0))
        self.register_buffer("steps", torch.tensor(0))

    def prepare(self, task: Task) -> None:
        task.check_two_by_two("separability")

    def loss(self, output: Output, batch: Batch) -> Tensor:
        self.applied += one_hot(batch.group, 4).any(0).all()
        self.steps += 1
        penalty = self.regularizer(output.embedding, batch.label, batch.group % 2)
        return cross_entropy(output.logits, batch.label) + self.weight * penalty

    def diagnostics(self) -> dict[str, float | list[float]]:
        return {"applied_share": int(self.applied) / int(self.steps)}

    def record_flags(self) -> dict[str, str]:
        if 2 * self.applied >= self.steps:
            return {}
        skipped = 1 - int(self.applied) / int(self.steps)
        return {
            "term-skipped": f"the regularizer was skipped in {skipped:.1%} of batches, which "
            "lacked a group; a larger batch_size applies it more often"
        }
