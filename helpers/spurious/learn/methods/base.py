"""What the loop asks of a method, and what it tells one."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from torch import Tensor, nn

from spurious.learn.networks import Network, Output


@dataclass(frozen=True)
class Task:
    """The training set in outline. Only a method that asks for them gets the last three."""

    shape: tuple[int, ...]
    classes: int
    rows: int
    group_sizes: tuple[int, ...] = ()
    environments: int = 0
    auxiliaries: int = 0


@dataclass(frozen=True)
class Batch:
    """The targets of one step. A method is handed only the side information that it declares.

    ``rows`` are positions in the training set, ``progress`` is the share of the steps that are
    done, and ``is_whole`` says that the batch is the whole training set and not a sample of it.
    """

    label: Tensor
    rows: Tensor
    progress: float = 0.0
    is_whole: bool = False
    side: dict[str, Tensor] = field(default_factory=dict)
    weight: Tensor | None = None  # of each row of a whole batch, which cannot be drawn by weight

    def mean(self, values: Tensor) -> Tensor:
        """The mean over the rows, as often as the method's ``row_weights`` would draw them."""
        return values.mean() if self.weight is None else values @ self.weight

    @property
    def group(self) -> Tensor:
        """classes × label + attribute for each row."""
        return self._side("group", "needs_groups")

    @property
    def environment(self) -> Tensor:
        return self._side("environment", "needs_environments")

    @property
    def auxiliary(self) -> Tensor:
        return self._side("auxiliary", "needs_auxiliary")

    def _side(self, name: str, flag: str) -> Tensor:
        if name not in self.side:
            raise ValueError(f"a method that reads batch.{name} must set {flag} = True")
        return self.side[name]


class Factors(NamedTuple):
    """What the learning rate and the weight decay are multiplied by."""

    lr: float = 1.0
    weight_decay: float = 1.0


class Method(nn.Module):
    """A loss. State kept in buffers moves to the device and into checkpoints by itself."""

    needs_groups = False
    needs_environments = False
    needs_auxiliary = False
    # Draw every environment, or else every group, equally often, with replacement.
    balanced_batches = False
    # Train on the environments that EIIL infers from this reference: erm, vae or oracle.
    # Any groups are then inferred too.
    reference: str | None = None
    # The rate of the method's own parameters, if not the network's. They get no weight decay.
    lr: float | None = None

    def network(self, task: Task, build: Callable[[], Network]) -> nn.Module:
        """The network to train. ``build()`` makes the one that the run names."""
        return build()

    def prepare(self, task: Task) -> None:
        """Called once before training."""

    def row_weights(self, side: dict[str, np.ndarray]) -> np.ndarray | None:
        """How often to draw each row, given what the method has asked to see. None is a shuffle."""
        if not self.balanced_batches:
            return None
        if (strata := side.get("environment", side.get("group"))) is None:
            raise ValueError("balanced_batches needs needs_groups or needs_environments too")
        return 1 / np.bincount(strata)[strata]

    def loss(self, output: Output, batch: Batch) -> Tensor:
        raise NotImplementedError

    def schedule(self, progress: float) -> Factors:
        return Factors()

    def diagnostics(self) -> dict[str, float | list[float]]:
        """Figures for the run's record, read once when training ends."""
        return {}
