"""What the loop asks of a method."""

from collections.abc import Sequence
from dataclasses import dataclass

from torch import Tensor, nn

from spurious.learn.networks import Output


@dataclass(frozen=True)
class Batch:
    """The targets of one step. Only a method that sets ``needs_groups`` is given the groups."""

    label: Tensor
    _group: Tensor | None = None

    @property
    def group(self) -> Tensor:
        """2 × label + attribute for each row."""
        if self._group is None:
            raise ValueError("a method that reads batch.group must set needs_groups = True")
        return self._group


class Method(nn.Module):
    """A loss. State kept in buffers moves to the device and into checkpoints by itself."""

    needs_groups = False
    balanced_batches = False  # draw every group equally often, with replacement

    def prepare(self, group_sizes: Sequence[int]) -> None:
        """Called once before training, and only if ``needs_groups`` is set."""

    def loss(self, output: Output, batch: Batch) -> Tensor:
        raise NotImplementedError

    def diagnostics(self) -> dict[str, float | list[float]]:
        """Figures for the run's record, read once when training ends."""
        return {}
