"""Group-DRO as Sagawa, Koh, Hashimoto and Liang (2020) define it."""

from torch import Tensor

from spurious.learn.losses import GroupDROLoss
from spurious.learn.methods.base import Batch, Method, Task
from spurious.learn.networks import Output
from spurious.parsing import NonNegative


class GroupDRO(GroupDROLoss, Method):
    """A weighted sum of group losses. The weights grow with each loss, over the whole run."""

    needs_groups = True
    balanced_batches = True

    def __init__(self, eta: NonNegative = 0.01, adjustment: NonNegative = 0.0) -> None:
        super().__init__(eta=eta)
        self.adjustment = adjustment

    def prepare(self, task: Task) -> None:
        self.start(task.group_sizes)

    def loss(self, output: Output, batch: Batch) -> Tensor:
        return self.forward(output.logits, batch.label, batch.group)

    def diagnostics(self) -> dict[str, float | list[float]]:
        return {"group_weights": self.log_q.exp().nan_to_num().tolist()}
