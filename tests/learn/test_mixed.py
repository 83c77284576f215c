"""bfloat16 on the CPU. Processors without instructions for it emulate them."""

import itertools

import pytest
import torch
from torch.nn.functional import conv2d

from spurious import learn
from spurious.learn.hardware import choose


@pytest.mark.parametrize("width", [1, 2, 3, 5, 6])
def test_only_a_convolution_that_leaves_one_column_stays_in_float32(width):
    torch.manual_seed(0)
    x, weight = torch.randn(2, 4, 7, width).bfloat16(), torch.randn(3, 4, 3, 3)
    shapes = itertools.product([1, 2, (1, 3)], [1, (0, 2), "same", "valid"], [1, 2])
    for stride, padding, dilation in shapes:
        try:
            expected = conv2d(x.float(), weight, None, stride, padding, dilation)
        except RuntimeError:  # the kernel does not fit, or "same" has a stride
            continue
        with choose("cpu", "bfloat16").autocast():
            found = conv2d(x, weight=weight, stride=stride, padding=padding, dilation=dilation)
        if expected.shape[-1] == 1:
            torch.testing.assert_close(found, expected)
        else:
            assert found.dtype == torch.bfloat16


def test_a_deep_network_on_small_pictures_gives_nearly_what_it_does_in_float32():
    network = learn.build_network("timm:test_resnet", (3, 16, 16), seed=0, input_size=16).eval()
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            torch.nn.init.ones_(layer.weight)  # timm's zeros would hide the residual branches
    x = torch.rand(100, 3, 16, 16, generator=torch.Generator().manual_seed(0))
    expected = network(x).embedding
    with choose("cpu", "bfloat16").autocast():
        found = network(x).embedding
    assert (found - expected).norm() / expected.norm() < 0.05
