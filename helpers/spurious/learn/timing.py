"""Estimate how long a fit takes from a few of its steps."""

import time
from collections.abc import Callable
from itertools import cycle
from statistics import median

from torch import nn

from spurious.data import Splits
from spurious.learn.hardware import Hardware
from spurious.learn.history import Tally
from spurious.learn.loop import set_up
from spurious.learn.methods.base import Method
from spurious.learn.steps import Training, evaluate

BUDGET = 0.3  # seconds for each measurement, or one call if that takes longer
MOST_CALLS = 100


def measure(
    network: nn.Module, method: Method, splits: Splits, training: Training, hardware: Hardware
) -> tuple[float, float, bool]:
    """The seconds of an epoch's steps and of an evaluation, and whether an epoch is one step."""
    rows = len(splits.validation) + len(splits.test)
    few = splits.validation.take(slice(min(max(training.batch_size, 512), 2048)))
    trainer, data = set_up(
        network, method, splits._replace(validation=few, test=few), training, hardware
    )
    batches = trainer.batches()
    tally, endless = None if trainer.is_whole else Tally(few.classes), cycle(batches)
    step = _seconds(lambda: trainer.step(next(endless), 0.99, tally), hardware)
    look = _seconds(
        lambda: evaluate(network, data["test"], training.batch_size, hardware), hardware
    )
    return step * len(batches), look * rows / len(few), trainer.is_whole


def _seconds(work: Callable[[], object], hardware: Hardware) -> float:
    """The median of some calls. The first is slow, and counts only if there is no time for more."""
    times: list[float] = []
    while sum(times[1:]) < BUDGET and sum(times) < 10 * BUDGET and len(times) < MOST_CALLS:
        start = time.perf_counter()
        work()
        hardware.synchronize()
        times.append(time.perf_counter() - start)
    return median(times[1:] or times)
