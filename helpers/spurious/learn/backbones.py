"""ResNet-18, VGG-16 and AlexNet, cut where Wang and Wang's release cuts them."""

import torch
from torch import Tensor, nn

from spurious.learn.weights import PUBLISHED, imagenet_weights

# name: (width of the pooled features, smallest side of an input, ImageNet weights)
BACKBONES = {
    "resnet18": (512, 1, PUBLISHED["resnet18"]),
    "vgg16": (512, 32, PUBLISHED["vgg16"]),
    "alexnet": (256, 31, PUBLISHED["alexnet"]),
}


def backbone(
    name: str, shape: tuple[int, ...], pretrained: bool, weights: str | None = None
) -> tuple[nn.Module, int]:
    """The convolutional part with an average over positions, and the width of its output."""
    from torchvision import models

    width, smallest, _ = BACKBONES[name]
    if min(shape[1:]) < smallest:
        raise ValueError(
            f"{name} needs images of at least {smallest} pixels, not {shape[1]}×{shape[2]}"
        )
    model = models.get_model(name)
    if pretrained:
        model.load_state_dict(imagenet_weights(name, weights))
    if name == "resnet18":
        layers = list(model.children())[:-2]
        layers[2:4] = layers[3], layers[2]  # pooling before the ReLU gives the same, for less work
    else:
        layers = list(model.features[: 11 if name == "alexnet" else None])
    _set_channels(layers[0], shape[0])
    features = nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten())
    for layer in features.modules():
        if type(layer) is nn.Conv2d and layer.kernel_size == (3, 3) and layer.padding == (1, 1):
            layer.__class__ = SmallMapConv2d
    return features, width


def _set_channels(first: nn.Conv2d, channels: int) -> None:
    """Repeat the RGB filters over 6 channels, or add them up for 1, keeping the output's scale."""
    weight = first.weight.detach()
    if channels % 3:
        weight = weight.sum(1, keepdim=True)
    copies = channels // weight.shape[1]
    first.weight = nn.Parameter(weight.repeat(1, copies, 1, 1) / copies)
    first.in_channels = channels


class SmallMapConv2d(nn.Conv2d):
    """A padded 3×3 convolution that becomes one matrix product on maps of 2×2 or less.

    On 32×32 images the last two stages of ResNet-18 work on such maps, where five or eight of the
    nine taps multiply only padding. The result is the same.
    """

    def forward(self, input: Tensor) -> Tensor:
        side = input.shape[2]
        if not side == input.shape[3] <= 2:
            return super().forward(input)
        weight = self.weight.permute(0, 2, 3, 1)
        windows = [slice(1 - i, 1 - i + side) for i in range(0, side, self.stride[0])]
        matrix = torch.cat([weight[:, i, j] for i in windows for j in windows]).flatten(1)
        output = input.permute(0, 2, 3, 1).flatten(1) @ matrix.T
        output = output.view(len(input), len(windows), len(windows), -1)
        return (output if self.bias is None else output + self.bias).permute(0, 3, 1, 2)
