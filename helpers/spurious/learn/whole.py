"""The forward pass over a whole training set, arranged for the CPU.

An MLP takes the rows in chunks that stay in the cache. Nine tenths of a coloured digit are zeros,
and its first layer skips them. The result is that of ``network(x)``.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag

from spurious.learn.networks import Network, Output

CHUNK = 2048
SPARSE = 0.2  # the share of non-zero inputs below which skipping the zeros pays


def whole_pass(network: nn.Module, x: Tensor) -> Callable[[], Output]:
    """A function that gives ``network(x)`` with the weights that the network has then."""
    layers = list(network.body.children()) if type(network) is Network else []
    is_mlp = [type(layer) for layer in layers[:2]] == [nn.Flatten, nn.Linear] and all(
        type(layer) in (nn.Linear, nn.ReLU) for layer in layers[2:]
    )
    if not is_mlp or x.device.type != "cpu":
        return lambda: network(x)
    first: Any = layers[1]
    rest, chunks = nn.Sequential(*layers[2:]), x.flatten(1).split(CHUNK)
    is_sparse = x.count_nonzero() < SPARSE * x.numel()
    pairs = [(_Sparse(chunk), _Sparse(chunk.T)) for chunk in chunks] if is_sparse else []

    def forward() -> Output:
        weight = first.weight.T.contiguous()
        products = (_Product.apply(weight, first.bias, *pair) for pair in pairs)
        embeddings = [rest(hidden) for hidden in (products if is_sparse else map(first, chunks))]
        logits = torch.cat([network.classifier(embedding) for embedding in embeddings])  # type: ignore[operator]
        return _Chunked(logits.float(), embeddings)

    return forward


class _Chunked(Output):
    """Few losses read the embedding, and joining its chunks would cost a quarter of a step."""

    chunks: list[Tensor]

    def __init__(self, logits: Tensor, chunks: list[Tensor]) -> None:
        vars(self).update(logits=logits, chunks=chunks)

    @cached_property
    def embedding(self) -> Tensor:
        return torch.cat(self.chunks).float()


class _Sparse:
    """A matrix as the columns and values of each row's non-zero entries."""

    def __init__(self, matrix: Tensor) -> None:
        row, column = matrix.nonzero(as_tuple=True)
        self.columns, self.values = column.int(), matrix[row, column]
        self.starts = torch.searchsorted(row.contiguous(), torch.arange(len(matrix))).int()

    def __matmul__(self, dense: Tensor) -> Tensor:
        return embedding_bag(
            self.columns, dense.detach(), self.starts, mode="sum", per_sample_weights=self.values
        )


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, weight: Tensor, bias: Tensor, x: _Sparse, transposed: _Sparse) -> Tensor:
        ctx.transposed = transposed
        return (x @ weight).add_(bias)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, None, None]:
        return ctx.transposed @ grad.contiguous(), grad.sum(0), None, None
