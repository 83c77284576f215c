"""Group-DRO as Sagawa, Koh, Hashimoto and Liang (2020) define it."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from spurious.learn.groups import group_means
from spurious.learn.methods.base import Batch, Method
from spurious.learn.networks import Output


class GroupDRO(Method):
    """A weighted sum of group losses. The weights grow with each loss, over the whole run."""

    needs_groups = True
    balanced_batches = True
    log_q: Tensor
    margin: Tensor

    def __init__(self, eta: float = 0.01, adjustment: float = 0.0) -> None:
        super().__init__()
        self.eta, self.adjustment = eta, adjustment
        self.register_buffer("log_q", torch.zeros(4))
        self.register_buffer("margin", torch.zeros(4))

    def prepare(self, group_sizes: Sequence[int]) -> None:
        sizes = torch.tensor(group_sizes)
        self.margin = self.adjustment / sizes.clamp(min=1).sqrt()  # C / √n, for small groups
        self.log_q = torch.where(sizes > 0, 0.0, -torch.inf)  # an empty group gets no weight

    def loss(self, output: Output, batch: Batch) -> Tensor:
        per_row = cross_entropy(output.logits, batch.label, reduction="none")
        losses, _ = group_means(per_row, batch.group)
        self.log_q = (self.log_q + self.eta * (losses.detach() + self.margin)).log_softmax(0)
        return self.log_q.exp() @ losses

    def diagnostics(self) -> dict[str, float | list[float]]:
        return {"group_weights": self.log_q.exp().nan_to_num().tolist()}
