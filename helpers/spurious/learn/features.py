"""Replace images by the features of a frozen, pretrained backbone."""

from dataclasses import replace

import numpy as np
import torch
from torch import nn
from tqdm import tqdm

from spurious.data import GroupedData
from spurious.data.grouped import Rows
from spurious.data.sources.folders import atomic
from spurious.data.sources.source import digest
from spurious.learn.backbones import backbone
from spurious.learn.batches import DeviceData
from spurious.learn.hardware import Hardware, layout
from spurious.learn.networks import Standardise
from spurious.locks import lease


def frozen_features(
    data: GroupedData, name: str, hardware: Hardware, weights: str | None = None
) -> GroupedData:
    """Decoded photographs are embedded once, and their features are kept beside them."""
    if len(data.x.shape) != 4:
        raise ValueError(f"the features of {name} need images")
    network = backbone(name, data.x.shape[1:], pretrained=True, weights=weights)[0]
    content = digest(tensor.numpy().ravel() for tensor in network.state_dict().values())
    network = nn.Sequential(*[Standardise()] * (data.x.shape[1] == 3), network)
    if not isinstance(data.x, Rows):
        return replace(data, x=_embed(network, data.x, hardware))
    path = data.x.path.with_suffix(f".{name}-{content}-{hardware.precision}.npy")
    if not path.exists():
        every = Rows(data.x.path, np.arange(len(np.load(data.x.path, mmap_mode="r"))))
        with lease(path):
            if not path.exists():
                with atomic(path) as partial:
                    np.save(partial, _embed(network, every, hardware))
    return replace(data, x=np.load(path)[data.x.index])


@torch.no_grad()
def _embed(network: nn.Module, x: np.ndarray | Rows, hardware: Hardware) -> np.ndarray:
    network.to(hardware.device, memory_format=layout(hardware.device)).eval()  # type: ignore[call-overload]
    blank = np.zeros(len(x), int)
    data, parts = DeviceData(GroupedData(x, blank, blank), hardware.device), []
    for rows in tqdm(data.batches(torch.arange(len(x)), 128), "embedding", delay=2):
        with hardware.autocast():
            parts.append(network(data.inputs(rows)).float().cpu())
    return torch.cat(parts).numpy()
