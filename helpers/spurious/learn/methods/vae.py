"""The reference model of Li et al.: their equation 4."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from frozendict import frozendict
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from spurious.data import Splits
from spurious.learn.autoencoder import Autoencoder, Encoded
from spurious.learn.methods.base import Batch, Method, Task
from spurious.learn.networks import Network, Output
from spurious.learn.stages import probes
from spurious.parsing import Count, NonNegative


class VAE(Method):
    """The negative ELBO, plus λ times the cross-entropy of a classifier that reads only μ_s."""

    default_settings = frozendict(
        model="vae", optimiser="adam", epochs=5, lr=0.001, weight_decay=0.0
    )

    def __init__(
        self,
        classifier_weight: NonNegative = 10.0,
        spurious_dims: Count = 1,
        latent_dims: Count = 20,
        decoder: Literal["bernoulli", "gaussian"] | None = None,
        layers: Literal["auto", "convolutional"] | None = None,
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

    def measure_run(
        self, splits: Splits, outputs: Callable[[str], tuple[np.ndarray, np.ndarray]]
    ) -> dict[str, float]:
        found = {name: outputs(name) for name in splits._fields}
        means = {name: embedding for name, (_, embedding) in found.items()}
        return probes(splits, found["test"][0], means, self.sizes[0])
