"""The forward pass over a whole training set, arranged for the CPU.

An MLP takes the rows in chunks that stay in the cache. Rows with zeros in the same places go
together, such as digits of one colour, and the first layer skips the columns that a chunk never
uses. The result is that of ``network(x)``.
"""

from collections.abc import Callable
from functools import cached_property

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, pad

from spurious.learn.hardware import Hardware
from spurious.learn.networks import Network, Output

CHUNK = 2048
TILE = 16  # matrix products are fastest when their sides are multiples of this


def whole_pass(network: nn.Module, x: Tensor, hardware: Hardware) -> Callable[[], Output]:
    """A function that gives ``network(x)`` with the weights that the network has then."""
    layers = list(network.body.children()) if type(network) is Network else []
    kinds = [nn.Flatten, *[nn.Linear, nn.ReLU] * (len(layers) // 2)]
    if len(layers) < 3 or list(map(type, layers)) != kinds or x.device.type != "cpu":
        return lambda: network(x if layers else x.clone())  # a user's may change it in place
    dense = [layer for layer in (*layers, network.classifier) if isinstance(layer, nn.Linear)]
    dtype, x = getattr(torch, hardware.precision), x.flatten(1)
    order = (x != 0).byte().argmax(1).argsort(stable=True)
    back, chunks = order.argsort(), []
    for rows in order.split(CHUNK):
        columns = x[rows].any(0).nonzero()[:, 0]
        chunks.append((columns, x[rows][:, columns].to(dtype)))

    def forward() -> Output:
        first, *middle, last = (_padded(layer, i > 0) for i, layer in enumerate(dense))
        by_column, embeddings, logits = first[0].T.contiguous(), [], []
        # Each chunk casts the weights afresh, so that their gradients add up in float32.
        with torch.autocast("cpu", enabled=False):
            for columns, hidden in chunks:
                for weight, bias in [(by_column.index_select(0, columns).T, first[1]), *middle]:
                    hidden = linear(hidden, weight.to(dtype), bias.to(dtype)).relu_()
                embeddings.append(hidden[:, : dense[-1].in_features])
                logits.append(linear(hidden, last[0].to(dtype))[:, : dense[-1].out_features])
        return _Chunked(torch.cat(logits)[back].float() + dense[-1].bias, embeddings, back)

    return forward


def _padded(layer: nn.Linear, inputs_too: bool) -> tuple[Tensor, Tensor]:
    """The weight and bias, with units of weight zero that fill the last tile."""
    outputs, inputs = (-size % TILE for size in layer.weight.shape)
    return pad(layer.weight, (0, inputs * inputs_too, 0, outputs)), pad(layer.bias, (0, outputs))


class _Chunked(Output):
    """Few losses read the embedding, and joining its chunks would cost a quarter of a step."""

    chunks: list[Tensor]
    order: Tensor

    def __init__(self, logits: Tensor, chunks: list[Tensor], order: Tensor) -> None:
        vars(self).update(logits=logits, chunks=chunks, order=order)

    @cached_property
    def embedding(self) -> Tensor:
        return torch.cat(self.chunks)[self.order].float()
