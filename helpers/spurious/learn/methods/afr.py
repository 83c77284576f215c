"""AFR, of Qiu, Potapczynski, Izmailov and Wilson (2023): automatic feature reweighting."""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, linear
from torch.nn.utils import clip_grad_norm_

from spurious.learn.methods.erm import ERM
from spurious.learn.stages import After, Final
from spurious.parsing import Count, NonNegative, Positive


class AFR(ERM):
    """Plain training on four fifths of the rows, and then more steps of the last layer alone.

    Those steps use the other fifth, and weigh most the rows that the network gets wrong. A sure
    error weighs exp(``gamma``) times a sure hit, so the default of 3 suits a ratio near 0.95, and
    a far larger one reverses the shortcut. ``pull`` holds the layer near where it started.
    """

    held_out_share = 0.2

    def __init__(
        self,
        gamma: NonNegative = 3.0,
        pull: NonNegative = 0.0,
        refit_lr: Positive = 0.01,
        refit_steps: Count = 500,
    ) -> None:
        super().__init__()
        self.gamma, self.pull, self.refit_lr, self.refit_steps = gamma, pull, refit_lr, refit_steps

    def weights(self, logits: Tensor, label: Tensor) -> Tensor:
        """exp(−γ p), for the probability p of the true class, over the size of that class."""
        p = logits.softmax(1).gather(1, label[:, None])[:, 0]
        return (-self.gamma * p - label.bincount()[label].log()).softmax(0)

    def last_stage(self, stage: After) -> Final:
        if (rows := stage.held_out) is None:
            raise ValueError("AFR needs a held_out_share above 0")
        embedding, label = torch.as_tensor(rows.embedding), torch.as_tensor(rows.label)
        weights = self.weights(torch.as_tensor(rows.logits), label)
        start = [part.detach().cpu() for part in stage.network.classifier.parameters()]
        layer = [part.clone().requires_grad_() for part in start]
        optimiser = torch.optim.SGD(layer, self.refit_lr)
        for _ in range(self.refit_steps):
            risk = weights @ cross_entropy(linear(embedding, *layer), label, reduction="none")
            moved = sum((new - old).square().sum() for new, old in zip(layer, start, strict=True))
            optimiser.zero_grad()
            (risk + self.pull * moved).backward()
            clip_grad_norm_(layer, 1.0)
            optimiser.step()
        return Final(stage.with_last_layer(*layer))
