"""Group reweighting: RWG of Idrissi, Arjovsky, Pezeshki and Lopez-Paz (2022)."""

from torch import Tensor
from torch.nn.functional import cross_entropy

from spurious.learn.methods.base import Batch, Method
from spurious.learn.networks import Output


class Reweight(Method):
    """Plain cross-entropy, on batches in which every group is equally likely."""

    needs_groups = True
    balanced_batches = True

    def loss(self, output: Output, batch: Batch) -> Tensor:
        return batch.mean(cross_entropy(output.logits, batch.label, reduction="none"))
