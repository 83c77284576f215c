"""A variational autoencoder whose latent z is [z_s, z_c], with a classifier on the mean of z_s."""

from dataclasses import dataclass
from itertools import pairwise
from math import prod

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, interpolate

from spurious.learn.networks import Output

WIDTH = 256


@dataclass(frozen=True)
class Encoded(Output):
    """``embedding`` is the mean of q(z|x). ``log_likelihood`` is log p(x|z) for one draw of z."""

    log_variance: Tensor
    log_likelihood: Tensor


class Autoencoder(nn.Module):
    """An MLP for digits and vectors. Images of 32 pixels or more get convolutions.

    Those work at 32 or 64 pixels, and larger images are shrunk first. Pixels have a Bernoulli
    likelihood, and vectors a Gaussian one of unit variance.
    """

    def __init__(
        self, shape: tuple[int, ...], classes: int, spurious_dims: int, latent_dims: int
    ) -> None:
        super().__init__()
        self.spurious_dims, self.shape = spurious_dims, shape
        if len(shape) == 3 and min(shape[1:]) >= 32:
            side = 64 if min(shape[1:]) >= 64 else 32
            self.shape = (shape[0], side, side)
            self.encoder, self.decoder = _convolutional(shape[0], side, latent_dims)
        else:
            self.encoder, self.decoder = _dense(shape, latent_dims)
        self.classifier = nn.Linear(spurious_dims, classes)

    def forward(self, x: Tensor) -> Output:
        if x.shape[1:] != self.shape:
            x = interpolate(x, self.shape[1:], mode="area")
        mean, log_variance = self.encoder(x).float().chunk(2, dim=1)
        logits = self.classifier(mean[:, : self.spurious_dims]).float()
        if not self.training:
            return Output(logits, mean)
        z = mean + (log_variance / 2).exp() * torch.randn(mean.shape).to(mean.device)
        decoded = self.decoder(z).float()
        if x.ndim == 4:
            surprise = binary_cross_entropy_with_logits(decoded, x.contiguous(), reduction="none")
        else:
            surprise = (decoded - x) ** 2 / 2
        return Encoded(logits, mean, log_variance, -surprise.flatten(1).sum(1))

    def decode(self, z: Tensor) -> Tensor:
        """The mean of p(x|z)."""
        return self.decoder(z).sigmoid() if len(self.shape) == 3 else self.decoder(z)


def _dense(shape: tuple[int, ...], latent: int) -> tuple[nn.Module, nn.Module]:
    size = prod(shape)
    encoder = [nn.Flatten(), nn.Linear(size, WIDTH), nn.ReLU(), nn.Linear(WIDTH, 2 * latent)]
    decoder = [nn.Linear(latent, WIDTH), nn.ReLU(), nn.Linear(WIDTH, size), nn.Unflatten(1, shape)]
    return nn.Sequential(*encoder), nn.Sequential(*decoder)


def _convolutional(channels: int, side: int, latent: int) -> tuple[nn.Module, nn.Module]:
    """Each layer halves the side, down to 4×4, and the decoder retraces the steps."""
    widths = [channels, 32, 32, 64, 64][: side.bit_length() - 2]
    encoder, decoder = nn.Sequential(), nn.Sequential()
    for before, after in pairwise(widths):
        encoder.extend([nn.Conv2d(before, after, 4, stride=2, padding=1), nn.ReLU()])
    dense_encoder, dense_decoder = _dense((widths[-1], 4, 4), latent)
    decoder.append(dense_decoder)
    for before, after in pairwise(reversed(widths)):
        decoder.extend([nn.ReLU(), nn.ConvTranspose2d(before, after, 4, stride=2, padding=1)])
    return encoder.append(dense_encoder), decoder
