"""The networks. Each maps an input to an embedding, and the embedding to a logit per class."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from math import prod

import torch
from torch import Tensor, nn

from spurious.learn.backbones import BACKBONES, backbone
from spurious.learn.pooling import average_to

EMBEDDING = 64


@dataclass(frozen=True)
class Output:
    logits: Tensor
    embedding: Tensor


class Network(nn.Module):
    """``body`` makes the embedding that equation 7 sees, and one linear layer classifies it."""

    def __init__(self, body: nn.Module, classifier: nn.Linear) -> None:
        super().__init__()
        self.body, self.classifier = body, classifier

    def forward(self, x: Tensor) -> Output:
        embedding = self.body(x)
        return Output(self.classifier(embedding).float(), embedding.float())


@contextmanager
def seeded(seed: int, device: torch.device | None = None) -> Iterator[None]:
    """Seed the CPU's generator and the device's, and afterwards leave them as they were."""
    kind = device.type if device else "cpu"
    gpus = [device] if kind in ("cuda", "mps") else []
    with torch.random.fork_rng(gpus, device_type="mps" if kind == "mps" else "cuda"):
        torch.default_generator.manual_seed(seed)
        if kind == "cuda":
            with torch.cuda.device(device):
                torch.cuda.manual_seed(seed)
        elif kind == "mps":
            torch.mps.manual_seed(seed)
        yield


def build_network(
    name: str,
    shape: tuple[int, ...],
    *,
    seed: int,
    classes: int = 2,
    pretrained: bool = False,
    standardise: bool = False,
    width: int | None = None,
    depth: int = 2,
    weights: str | None = None,
) -> Network:
    """A network for inputs of that shape.

    ``mlp`` is the head of Wang and Wang's release. With a ``width`` it is the network of the IRM
    papers instead: ``depth`` hidden layers of that width, with Xavier's initialisation.
    """
    if name not in ("linear", "mlp") and len(shape) != 3:
        raise ValueError(f"{name} needs images; use linear or mlp on these data")
    with seeded(seed):
        first = [Standardise()] * (standardise and len(shape) == 3)
        if name == "mlp" and width:
            body = nn.Sequential(*first, nn.Flatten(), *relu_layers(prod(shape), width, depth))
            return Network(body, xavier_linear(width, classes))
        body = nn.Sequential(*first, *_layers(name, shape, pretrained, weights))
        return Network(body, nn.Linear(prod(shape) if name == "linear" else EMBEDDING, classes))


def xavier_linear(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.xavier_uniform_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


def relu_layers(inputs: int, width: int, depth: int) -> list[nn.Module]:
    sizes = [inputs] + [width] * (depth - 1)
    return [layer for n in sizes for layer in (xavier_linear(n, width), nn.ReLU(inplace=True))]


def _layers(
    name: str, shape: tuple[int, ...], pretrained: bool, weights: str | None
) -> list[nn.Module]:
    if name in BACKBONES:
        features, width = backbone(name, shape, pretrained, weights)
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
        return x if x.shape[2:] == (4, 4) else average_to(x, (4, 4))


class Standardise(nn.Module):
    """Give each of the RGB channels ImageNet's mean and deviation."""

    mean: Tensor
    deviation: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1))
        self.register_buffer("deviation", torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1))

    def forward(self, x: Tensor) -> Tensor:
        return (x - self.mean) / self.deviation
