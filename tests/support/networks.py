"""A researcher's networks, as people write them. Tests copy it as nets.py."""

from torch import nn

from spurious.learn import Output
from spurious.learn.methods.erm import ERM


class Digits(nn.Module):
    def __init__(self, in_channels, num_classes):
        super().__init__()
        self.convolution = nn.Conv2d(in_channels, 4, 3, stride=2)
        self.head = nn.Sequential(nn.LazyLinear(12), nn.ReLU(), nn.Linear(12, num_classes))

    def forward(self, x):
        return self.head(self.convolution(x).relu().view(len(x), -1))


class Embedder(nn.Sequential):
    returns_embedding = True

    def __init__(self, shape):
        super().__init__(nn.Linear(shape[0], 5), nn.Tanh())


class Softened(nn.Sequential):
    def __init__(self):
        super().__init__(nn.Linear(2, 2), nn.Softmax(1))


class Quirky(nn.Module):
    """It works in place, has its last layer twice and without a bias, and forgets to return."""

    def __init__(self):
        super().__init__()
        self.last = nn.Linear(2, 2, bias=False)
        self.layers = nn.Sequential(nn.Tanh(), self.last)

    def train(self, mode=True):
        super().train(mode)

    def forward(self, x):
        x -= 0.5
        return self.layers(x.view(-1, self.last.in_features))


def tidy():
    return nn.Sequential(Shift(), nn.Tanh(), nn.Linear(2, 2, bias=False))


class Shift(nn.Module):
    def forward(self, x):
        return x - 0.5


def ten_logits():
    return nn.Linear(2, 10)


def three_inputs():
    return nn.Linear(3, 2)


class Needy(nn.Linear):
    pass


class Misfit(nn.Module):
    def forward(self, x):
        return x @ x


class Tiny(nn.Linear):
    def forward(self, x):
        return Output(super().forward(x), x)


class WithItsNetwork(ERM):
    def network(self, task, build):
        return Tiny(2, task.classes)
