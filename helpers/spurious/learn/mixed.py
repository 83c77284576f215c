"""Mixed precision on the CPU, which steers clear of a fault in PyTorch's convolutions.

On processors with AMX, a bfloat16 convolution whose output is one column wide can come out wrong,
and no error says so (PyTorch issues 163347 and 169688). Deep networks reach that width on small
pictures, so those convolutions stay in float32.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

CONVOLUTIONS = (torch.conv1d, torch.conv2d, torch.conv3d)

Sizes = int | Sequence[int]


@contextmanager
def cpu_bfloat16() -> Iterator[None]:
    with torch.autocast("cpu", torch.bfloat16), _NarrowInFloat32():
        yield


class _NarrowInFloat32(TorchFunctionMode):
    def __torch_function__(
        self, func: Callable, types: Any, args: Sequence = (), kwargs: dict | None = None
    ) -> Any:
        kwargs = kwargs or {}
        if func not in CONVOLUTIONS or _columns(*args, **kwargs) > 1:
            return func(*args, **kwargs)
        with torch.autocast("cpu", enabled=False):
            return func(*map(_widened, args), **{k: _widened(v) for k, v in kwargs.items()})


def _columns(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Sizes | str = 0,
    dilation: Sizes = 1,
    groups: int = 1,
) -> int:
    """The width of a convolution's output."""
    if padding == "same":
        return input.shape[-1]
    padded = input.shape[-1] + (0 if isinstance(padding, str) else 2 * _last(padding))
    reach = _last(dilation) * (weight.shape[-1] - 1) + 1
    return (padded - reach) // _last(stride) + 1


def _last(sizes: Sizes) -> int:
    return sizes[-1] if isinstance(sizes, Sequence) else sizes


def _widened(value: Any) -> Any:
    return value.float() if isinstance(value, Tensor) else value
