"""The reference model of Li et al.: their equation 4."""

from collections.abc import Callable

from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from spurious.learn.autoencoder import Autoencoder, Encoded
from spurious.learn.methods.base import Batch, Method, Task
from spurious.learn.networks import Network, Output


class VAE(Method):
    """The negative ELBO, plus λ times the cross-entropy of a classifier that reads only μ_s."""

    def __init__(
        self,
        classifier_weight: float,
        spurious_dims: int,
        latent_dims: int,
        decoder: str | None = None,
        layers: str | None = None,
    ) -> None:
        super().__init__()
        self.weight, self.sizes = classifier_weight, (spurious_dims, latent_dims)
        self.decoder, self.layers = decoder, layers

    def network(self, task: Task, build: Callable[[], Network]) -> nn.Module:
        return Autoencoder(task.shape, task.classes, *self.sizes, self.decoder, self.layers)

    def loss(self, output: Output, batch: Batch) -> Tensor:
        assert isinstance(output, Encoded)
        mean, log_variance = output.embedding, output.log_variance
        divergence = (mean**2 + log_variance.exp() - 1 - log_variance).sum(1) / 2
        elbo = output.log_likelihood - divergence
        return -elbo.mean() + self.weight * cross_entropy(output.logits, batch.label)
