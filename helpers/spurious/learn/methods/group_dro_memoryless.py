"""The baseline that Wang and Wang's release calls Group-DRO."""

from torch import Tensor
from torch.nn.functional import cross_entropy

from spurious.learn.groups import group_means
from spurious.learn.methods.base import Batch, Method, Task
from spurious.learn.networks import Output
from spurious.parsing import NonNegative


class MemorylessGroupDRO(Method):
    """The weights come from this batch alone, so they stay nearly equal. Batches are shuffles."""

    needs_groups = True

    def __init__(self, eta: NonNegative = 0.01) -> None:
        super().__init__()
        self.eta = eta

    def prepare(self, task: Task) -> None:
        self.groups = len(task.group_sizes)

    def loss(self, output: Output, batch: Batch) -> Tensor:
        per_row = cross_entropy(output.logits, batch.label, reduction="none")
        losses, _ = group_means(per_row, batch.group, self.groups)
        return (self.eta * losses.detach()).softmax(0) @ losses
