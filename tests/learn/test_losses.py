"""The losses as a user's own loop calls them."""

import numpy as np
import pytest
import torch
from pytest import approx
from torch.nn.functional import cross_entropy

from spurious import data, theory
from spurious.learn.losses import GroupDROLoss, IRMPenalty, SeparabilityLoss


@pytest.fixture
def batch():
    torch.manual_seed(0)
    return torch.randn(60, 3, requires_grad=True), torch.randint(3, (60,)), torch.arange(60) % 3


def test_the_irm_penalty_is_the_squared_gradient_that_autograd_finds(batch):
    logits, label, environment = batch
    scale, squares = torch.ones((), requires_grad=True), []
    for rows in (environment == e for e in range(3)):
        risk = cross_entropy(scale * logits[rows], label[rows])
        squares.append(torch.autograd.grad(risk, scale, create_graph=True)[0] ** 2)
    theirs, ours = sum(squares) / 3, IRMPenalty()(logits, label, 5 * environment + 2)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(v, logits)[0] for v in (ours, theirs)))


def test_group_dros_weights_move_only_in_training_and_are_saved(batch):
    logits, label, group = batch
    loss = GroupDROLoss(groups=3, eta=0.5)
    risks = np.array(
        [cross_entropy(logits[group == g], label[group == g]).item() for g in range(3)]
    )
    with torch.no_grad():
        assert loss(*batch) == approx(risks.mean())
    assert loss.eval()(*batch).item() == approx(risks.mean())
    weights = np.exp(0.5 * risks) / np.exp(0.5 * risks).sum()
    assert loss.train()(*batch).item() == approx(weights @ risks)
    (restored := GroupDROLoss(groups=3)).load_state_dict(loss.state_dict())
    assert restored.weights.tolist() == approx(weights)


def test_an_overflow_in_one_batch_does_not_spoil_the_next(batch):
    logits, label, group = batch
    loss = GroupDROLoss(groups=3)
    assert loss(logits * torch.inf, label, group).isnan()
    assert loss(*batch) == GroupDROLoss(groups=3)(*batch)


def test_mixed_precision_does_not_round_the_sums_over_groups():
    torch.manual_seed(0)
    embedding, group = 100 + torch.randn(4000, 3), torch.arange(4000) % 4
    exact = SeparabilityLoss()(embedding, group // 2, group % 2)
    with torch.autocast("cpu", torch.bfloat16):
        assert SeparabilityLoss()(embedding, group // 2, group % 2) == exact


def test_a_plain_loop_with_group_dro_finds_the_balanced_optimum():
    train, _, test = data.load("gaussian", zeta=0.98)
    x, label, group = map(torch.as_tensor, (train.x, train.label, train.group))
    torch.manual_seed(0)
    network, loss = torch.nn.Linear(2, 2), GroupDROLoss(groups=4)
    optimiser = torch.optim.SGD(network.parameters(), 0.3)
    for _ in range(100):
        optimiser.zero_grad()
        loss(network(x), label, group).backward()
        optimiser.step()
    right = network(torch.as_tensor(test.x)).argmax(1).numpy() == test.label
    assert right.mean() == approx(theory.accuracy(2, 3, 0.5), abs=0.015)


def test_mistakes_are_named(batch):
    logits, label, group = batch
    with pytest.raises(ValueError, match=r"group must be from 0 to 1, not \[0, 1, 2\]"):
        GroupDROLoss(groups=2)(*batch)
    with pytest.raises(ValueError, match="label must be from 0 to 1"):
        SeparabilityLoss()(logits, label, group % 2)
    with pytest.raises(ValueError, match=r"needs the shape \(60,\)"):
        IRMPenalty()(logits, label, group[:, None])
    with pytest.raises(ValueError, match="needs the groups' sizes"):
        GroupDROLoss(adjustment=1)
