"""ImageNet weights for the backbones: where they are published, and how they are read."""

import re
from pathlib import Path

import torch
from torch import Tensor

from spurious.data.sources.folders import MissingData, find, is_offline
from spurious.data.sources.source import digest

# The default for each backbone: a repository on Hugging Face, or a name in torchvision.
PUBLISHED = {
    "resnet18": "timm/resnet18.a1_in1k",
    "vgg16": "VGG16_Weights.IMAGENET1K_V1",
    "alexnet": "AlexNet_Weights.IMAGENET1K_V1",
}
# It holds torchvision's first ImageNet weights, under the layer names of the transformers library.
TORCHVISION_RESNET = "microsoft/resnet-18"
_BLOCK_PARTS = {
    "layer.0.convolution": "conv1",
    "layer.0.normalization": "bn1",
    "layer.1.convolution": "conv2",
    "layer.1.normalization": "bn2",
    "shortcut.convolution": "downsample.0",
    "shortcut.normalization": "downsample.1",
}
_OUTER_PARTS = {
    "resnet.embedder.embedder.convolution": "conv1",
    "resnet.embedder.embedder.normalization": "bn1",
    "classifier.1": "fc",
}


def imagenet_weights(
    name: str, weights: str | None = None, download: bool = True
) -> dict[str, Tensor]:
    """From the user's data folder, or else from the publisher, with torchvision's layer names."""
    from safetensors.torch import load_file

    file, origin = _names(name, weights)
    own = find(re.escape(file))
    try:
        state = load_file(own[0]) if own else _published(origin, download and not is_offline())
    except Exception as error:  # each library has error types of its own
        raise MissingData(
            f"could not load the ImageNet weights of {name} ({own[0] if own else origin}): "
            f"{type(error).__name__}. Put {file} in the folder that SPURIOUS_DATA names, "
            "or set pretrained=false"
        ) from error
    return {_torchvision_name(key): tensor for key, tensor in state.items()}


def describe(name: str, weights: str | None = None) -> dict[str, str]:
    """For a run's record: the publisher's name or the user's file, and a hash of the values."""
    file, origin = _names(name, weights)
    state = imagenet_weights(name, weights)
    values = (state[key].float().numpy().ravel() for key in sorted(state))
    return {"origin": file if find(re.escape(file)) else origin, "digest": digest(values)}


def _names(name: str, weights: str | None) -> tuple[str, str]:
    """The file that a user may supply, and the published weights that it stands in for."""
    if (name, weights) == ("resnet18", "torchvision"):
        return "resnet18-torchvision.safetensors", TORCHVISION_RESNET
    return f"{name}.safetensors", PUBLISHED[name]


def _published(origin: str, download: bool) -> dict[str, Tensor]:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from safetensors.torch import load_file
    from torchvision import models

    if "/" in origin:
        # Even with local_files_only, hf_hub_download may contact the hub.
        path = (hf_hub_download if download else try_to_load_from_cache)(
            origin, "model.safetensors"
        )
        if not isinstance(path, str):
            raise FileNotFoundError(origin)
        return load_file(path)
    weights = models.get_weight(origin)
    if not download:  # raises if they are not in the cache
        Path(torch.hub.get_dir(), "checkpoints", Path(weights.url).name).stat()
    return dict(weights.get_state_dict(check_hash=True, weights_only=True))


def _torchvision_name(key: str) -> str:
    layer, _, tensor = key.rpartition(".")
    if block := re.fullmatch(r"resnet\.encoder\.stages\.(\d)\.layers\.(\d)\.(.+)", layer):
        return f"layer{int(block[1]) + 1}.{block[2]}.{_BLOCK_PARTS[block[3]]}.{tensor}"
    return f"{_OUTER_PARTS.get(layer, layer)}.{tensor}"
