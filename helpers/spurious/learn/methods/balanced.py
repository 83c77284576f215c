"""Equal weight for every environment: equation 1 of Li et al. without its penalty."""

from torch import Tensor
from torch.nn.functional import cross_entropy

from spurious.learn.groups import group_means
from spurious.learn.methods.base import Batch, Method, Task
from spurious.learn.networks import Output


class Balanced(Method):
    """The mean of the environments' risks, however unequal their sizes."""

    needs_environments = True
    balanced_batches = True

    def prepare(self, task: Task) -> None:
        self.environments = task.environments

    def loss(self, output: Output, batch: Batch) -> Tensor:
        per_row = cross_entropy(output.logits, batch.label, reduction="none")
        risks, counts = group_means(per_row, batch.environment, self.environments)
        return risks.sum() / (counts > 0).sum()


class ErmBalanced(Balanced):
    """On the environments that are inferred from plain training."""

    reference = "erm"


class VaeBalanced(Balanced):
    """On the environments that are inferred from Li et al.'s VAE."""

    reference = "vae"
