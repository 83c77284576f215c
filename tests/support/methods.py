"""A researcher's file of methods. Tests copy it as my.py."""

import os
import signal
import time
from pathlib import Path

import torch
from torch.nn.functional import cross_entropy

from spurious.learn import Method
from spurious.parsing import Positive


class MyLoss(Method):
    """Rows of the minority groups weigh more."""

    needs_groups = True

    def __init__(self, boost: float = 20, skip: int = 0, mode="sum", on=True):
        super().__init__()
        self.boost = boost if on else 1
        self.given = [boost, skip, float(isinstance(skip, int)), len(mode), float(on)]

    def loss(self, output, batch):
        weight = torch.where((batch.group == 1) | (batch.group == 2), self.boost, 1.0)
        losses = cross_entropy(output.logits, batch.label, reduction="none")
        return (weight * losses).sum() / weight.sum()

    def diagnostics(self):
        return {"given": self.given}


class Watched(Method):
    """It has state and draws numbers. It logs its steps, and half-way obeys the files it finds."""

    def __init__(self):
        super().__init__()
        self.register_buffer("mean", torch.tensor(1.0))

    def loss(self, output, batch):
        with Path(f"steps-{os.getpid()}.log").open("a") as log:
            log.write(f"{batch.progress}\n")
        if batch.progress > 0.6:
            if Path("die").exists():
                Path("die").unlink()
                os.kill(os.getpid(), signal.SIGKILL)
            while Path("hold").exists():
                Path(f"held-{os.getpid()}").touch()
                time.sleep(0.05)
        loss = cross_entropy(output.logits + torch.randn(output.logits.shape), batch.label)
        self.mean = 0.9 * self.mean + 0.1 * loss.detach()
        return loss / self.mean


class Broken(Method):
    def loss(self, output, batch):
        return output.logit.mean()


class Needy(Broken):
    def __init__(self, weight: Positive):
        super().__init__()
