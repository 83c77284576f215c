"""A split on the device, and the rows of each batch."""

from math import ceil, prod

import numpy as np
import torch
from torch import Tensor

from spurious.data import GroupedData
from spurious.learn.hardware import layout
from spurious.learn.methods.base import Method, Task


class DeviceData:
    """Images stay uint8 and channels-last on the device; a batch is one gather and one scaling.

    A memory-mapped split is read batch by batch instead, unless a GPU has room for all of it.
    """

    def __init__(self, data: GroupedData, device: torch.device) -> None:
        self.data, self.device = data, device
        self.label = torch.as_tensor(data.label, dtype=torch.long, device=device)
        self.group = torch.as_tensor(data.group, dtype=torch.long, device=device)
        self.x: Tensor | None = None
        if isinstance(data.x, np.ndarray):
            self.x = self._move(data.x)
        elif _has_room(device, prod(data.x.shape)):
            starts = range(0, len(data), 1024)  # in pieces, so that the host never holds it all
            self.x = torch.cat([self._move(data.x[i : i + 1024]) for i in starts])

    def batches(self, order: Tensor, size: int) -> list[Tensor]:
        """Cut ``order`` into batches of at most ``size`` rows, as equal as they can be."""
        order = order if self.x is None else order.to(self.device)
        pieces = min(ceil(len(order) / size), max(len(order) // 2, 1))  # batch norm needs two rows
        return list(order.tensor_split(pieces))

    def inputs(self, rows: Tensor) -> Tensor:
        x = (
            self._move(self.data.x[rows.numpy()])
            if self.x is None
            else self.x.index_select(0, rows)
        )
        if x.dtype == torch.uint8:
            x = x.float().div_(255)
        if x.ndim != 4:
            return x
        return x.permute(0, 3, 1, 2).contiguous(memory_format=layout(self.device))

    def _move(self, x: np.ndarray) -> Tensor:
        x = np.array(np.moveaxis(x, 1, -1) if x.ndim == 4 else x, order="C")
        return torch.from_numpy(x).to(self.device)


def side_information(method: Method, data: GroupedData) -> dict[str, np.ndarray]:
    """What the method has asked to see of each row, beside its input and label.

    In data that come without environments, the rows that conflict with the shortcut are one.
    """
    side = {}
    if method.needs_groups:
        side["group"] = _inferred_groups(data) if method.reference else data.group
    if method.needs_environments:
        given = data.conflicts if data.environment is None else data.environment
        names, side["environment"] = np.unique(given, return_inverse=True)
        if len(names) < 2:
            raise ValueError("the method needs two environments, and these training data have one")
    if method.needs_auxiliary:
        if data.auxiliary is None:
            raise ValueError(
                "the method needs auxiliary variables, which only Colored MNIST and "
                "celeba-smiling have"
            )
        side["auxiliary"] = data.auxiliary
    return side


def _inferred_groups(data: GroupedData) -> np.ndarray:
    """A row of the reference's second environment is taken to conflict with the shortcut."""
    if data.classes != 2:
        raise ValueError(
            f"groups can be inferred for two classes, and these data have {data.classes}"
        )
    return 2 * data.label + (
        data.label ^ (data.conflicts if data.environment is None else data.environment)
    )


def describe(method: Method, data: GroupedData) -> Task:
    side = side_information(method, data)
    return Task(
        data.x.shape[1:],
        data.classes,
        len(data),
        tuple(np.bincount(side["group"], minlength=data.classes**2).tolist())
        if "group" in side
        else (),
        int(side["environment"].max()) + 1 if "environment" in side else 0,
        side["auxiliary"].shape[1] if "auxiliary" in side else 0,
    )


def epoch_order(rows: int, weights: Tensor | None, generator: torch.Generator) -> Tensor:
    """A shuffle, or as many draws with replacement in proportion to ``weights``."""
    if weights is None:
        return torch.randperm(rows, generator=generator)
    return torch.multinomial(weights, rows, replacement=True, generator=generator)


def _has_room(device: torch.device, size: int) -> bool:
    if device.type != "cuda":
        return False
    # What PyTorch has kept from earlier runs is free too, though the driver counts it as used.
    cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return size < (torch.cuda.mem_get_info(device)[0] + cached) // 3
