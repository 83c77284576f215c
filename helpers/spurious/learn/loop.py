"""The one training loop. It owns batching, the optimiser, precision, evaluation and checkpoints."""

import time
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from spurious.data import Splits
from spurious.learn import checkpoints
from spurious.learn.batches import DeviceData, epoch_order
from spurious.learn.hardware import Hardware, choose
from spurious.learn.history import Tally
from spurious.learn.methods.base import Batch, Method
from spurious.learn.networks import Network
from spurious.selection import select

CHECKPOINT_SECONDS = 30


@dataclass(frozen=True)
class Training:
    """The settings of SGD, and the rule that picks the epoch to report."""

    epochs: int
    batch_size: int
    lr: float
    momentum: float
    weight_decay: float
    selection: str
    seed: int


@dataclass
class Fit:
    """The history so far, and the selected epoch's weights and predictions."""

    history: list[dict[str, Any]] = field(default_factory=list)
    epoch: int = 0
    weights: dict[str, torch.Tensor] = field(default_factory=dict)
    predictions: dict[str, np.ndarray] = field(default_factory=dict)
    diverged: bool = False


def fit(
    network: Network,
    method: Method,
    splits: Splits,
    training: Training,
    hardware: Hardware | None = None,
    checkpoint: Path | None = None,
    progress: bool = False,
) -> Fit:
    """Train ``network`` in place, leave it at the selected epoch, and return what happened.

    With ``checkpoint``, the state is saved there as epochs end, and a later call continues from it.
    """
    hardware = hardware or choose()
    network.to(hardware.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    if method.needs_groups:
        method.prepare(splits.train.counts.tolist())
    method.to(hardware.device)
    data = {name: DeviceData(split, hardware.device) for name, split in splits._asdict().items()}
    optimiser = torch.optim.SGD(
        [*network.parameters(), *method.parameters()],
        lr=training.lr,
        momentum=training.momentum,
        weight_decay=training.weight_decay,
    )
    generator = torch.Generator().manual_seed(training.seed)
    parts = {"network": network, "method": method, "optimiser": optimiser}
    result = Fit(**checkpoints.restore(checkpoint, parts, generator))
    saved = time.monotonic()

    done = len(result.history)
    epochs = range(done + 1, training.epochs + 1)
    for epoch in tqdm(
        epochs, "epochs", training.epochs, leave=False, initial=done, disable=not progress
    ):
        order = epoch_order(splits.train, method.balanced_batches, generator)
        batches = data["train"].batches(order, training.batch_size)
        tally = train_epoch(network, method, optimiser, data["train"], batches, hardware)
        entry: dict[str, Any] = {
            "epoch": epoch,
            "train": tally.summary(splits.train.counts.tolist()),
        }
        for name in ("validation", "test"):
            entry[name] = evaluate(network, data[name], training.batch_size, hardware)[0]
        result.history.append(entry)
        result.diverged = entry["train"]["loss"] is None or entry["validation"]["loss"] is None
        if select(result.history, training.selection) is entry:
            result.epoch, result.weights = epoch, deepcopy(network.state_dict())
        if result.diverged:
            break
        if checkpoint and time.monotonic() - saved >= CHECKPOINT_SECONDS:
            checkpoints.save(checkpoint, parts, generator, vars(result))
            saved = time.monotonic()

    network.load_state_dict(result.weights)
    for name in ("validation", "test"):
        result.predictions[name] = evaluate(network, data[name], training.batch_size, hardware)[1]
    return result


def train_epoch(
    network: Network,
    method: Method,
    optimiser: torch.optim.Optimizer,
    data: DeviceData,
    batches: list[torch.Tensor],
    hardware: Hardware,
) -> Tally:
    """One pass over ``batches``. Nothing in it reads a value back from the device."""
    network.train()
    tally = Tally()
    for rows in batches:
        label, group = data.label[rows], data.group[rows]
        with hardware.autocast():
            output = network(data.inputs(rows))
        loss = method.loss(output, Batch(label, group if method.needs_groups else None))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        tally.add(output, label, group)
    return tally


@torch.no_grad()
def evaluate(
    network: Network, data: DeviceData, batch_size: int, hardware: Hardware
) -> tuple[dict[str, Any], np.ndarray]:
    """A split's history entry, and the predicted class of each row."""
    network.eval()
    tally, predictions = Tally(), []
    for rows in data.batches(torch.arange(len(data.label)), max(batch_size, 128)):
        with hardware.autocast():
            output = network(data.inputs(rows))
        tally.add(output, data.label[rows], data.group[rows])
        predictions.append(output.logits.argmax(1))
    return tally.summary(data.data.counts.tolist()), torch.cat(predictions).cpu().numpy()
