"""Group-DRO as Sagawa, Koh, Hashimoto and Liang (2020) define it."""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from spurious.learn.groups import group_means
from spurious.learn.methods.base import Batch, Method, Task
from spurious.learn.networks import Output


class GroupDRO(Method):
    """A weighted sum of group losses. The weights grow with each loss, over the whole run."""

    needs_groups = True
    balanced_batches = True
    log_q: Tensor
    margin: Tensor

    def __init__(self, eta: float, adjustment: float) -> None:
        super().__init__()
        self.eta, self.adjustment = eta, adjustment

    def prepare(self, task: Task) -> None:
        sizes = torch.tensor(task.group_sizes)
        # C / √n favours the small groups, and an empty group gets no weight.
        self.register_buffer("margin", self.adjustment / sizes.clamp(min=1).sqrt())
        self.register_buffer("log_q", torch.where(sizes > 0, 0.0, -torch.inf))

    def loss(self, output: Output, batch: Batch) -> Tensor:
        per_row = cross_entropy(output.logits, batch.label, reduction="none")
        losses, _ = group_means(per_row, batch.group, len(self.log_q))
        self.log_q = (self.log_q + self.eta * (losses.detach() + self.margin)).log_softmax(0)
        return self.log_q.exp() @ losses

    def diagnostics(self) -> dict[str, float | list[float]]:
        return {"group_weights": self.log_q.exp().nan_to_num().tolist()}
