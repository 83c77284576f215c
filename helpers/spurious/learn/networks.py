"""The networks. Each maps an input to an embedding, and the embedding to two logits."""

from math import prod
from typing import NamedTuple

import torch
from torch import Tensor, nn

from spurious.learn.backbones import BACKBONES, backbone

EMBEDDING = 64


class Output(NamedTuple):
    logits: Tensor
    embedding: Tensor


class Network(nn.Module):
    """``body`` makes the embedding that equation 7 sees, and one linear layer classifies it."""

    def __init__(self, body: nn.Module, width: int) -> None:
        super().__init__()
        self.body = body
        self.classifier = nn.Linear(width, 2)

    def forward(self, x: Tensor) -> Output:
        embedding = self.body(x)
        return Output(self.classifier(embedding).float(), embedding.float())


def build_network(
    name: str,
    shape: tuple[int, ...],
    *,
    seed: int,
    pretrained: bool = False,
    standardise: bool = False,
) -> Network:
    """A network for inputs of that shape. The caller's random state is left as it was."""
    if name not in ("linear", "mlp") and len(shape) != 3:
        raise ValueError(f"{name} needs images; use linear or mlp on these data")
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        layers = [_Standardise()] * standardise + _layers(name, shape, pretrained)
        return Network(nn.Sequential(*layers), prod(shape) if name == "linear" else EMBEDDING)


def _layers(name: str, shape: tuple[int, ...], pretrained: bool) -> list[nn.Module]:
    if name in BACKBONES:
        features, width = backbone(name, shape, pretrained)
        return [features, *_head(width)]
    if name == "small-cnn":
        return _small_cnn(shape[0])
    if name == "mlp":
        return [nn.Flatten(), *_head(prod(shape))]
    if name == "linear":
        return [nn.Flatten()]
    raise ValueError(f"unknown model {name!r}")


def _head(width: int) -> list[nn.Module]:
    """The head of Wang and Wang's release. Its last layer has no activation."""
    return [
        nn.Linear(width, 256),
        nn.ReLU(),
        nn.Linear(256, 128),
        nn.ReLU(),
        nn.Linear(128, EMBEDDING),
    ]


def _small_cnn(channels: int) -> list[nn.Module]:
    layers: list[nn.Module] = []
    for before, after in ((channels, 16), (16, 32), (32, 32)):
        convolution = nn.Conv2d(before, after, 3, stride=2, padding=1, bias=False)
        layers += [convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True)]
    return [*layers, _Grid(), nn.Flatten(), nn.Linear(32 * 4 * 4, EMBEDDING)]


class _Grid(nn.Module):
    """Average a feature map to 4×4. That of a 32×32 image is already so."""

    def forward(self, x: Tensor) -> Tensor:
        return x if x.shape[2:] == (4, 4) else nn.functional.adaptive_avg_pool2d(x, 4)


class _Standardise(nn.Module):
    """Give each of the RGB channels ImageNet's mean and deviation."""

    mean: Tensor
    deviation: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1))
        self.register_buffer("deviation", torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1))

    def forward(self, x: Tensor) -> Tensor:
        return (x - self.mean) / self.deviation
