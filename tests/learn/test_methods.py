import numpy as np
import pytest
import torch
from pytest import approx

from spurious.learn import Batch, Output, Task
from spurious.runs.methods import METHODS

PLAIN_LOSSES = ["erm", "separability", "group-dro", "group-dro-memoryless", "irm", "balanced"]


def create(name, sizes=(10, 10, 10, 10), **options):
    method = METHODS[name].create(options)
    method.prepare(Task((2,), 2, sum(sizes), tuple(sizes), environments=2))
    return method


def step(method, losses, groups, embedding=None):
    """One batch whose rows have exactly these cross-entropies."""
    groups, losses = torch.tensor(groups), torch.tensor(losses, dtype=torch.float32).clamp(min=1e-9)
    right = -torch.expm1(losses).log()
    logits = (torch.nn.functional.one_hot(groups // 2, 2) * right[:, None]).requires_grad_()
    embedding = torch.ones(len(groups), 2) if embedding is None else torch.tensor(embedding)
    side = {"group": groups, "environment": groups % 2}
    batch = Batch(groups // 2, torch.arange(len(groups)), side=side)
    loss = method.loss(Output(logits, embedding.requires_grad_()), batch)
    loss.backward()
    return loss.item(), logits.grad, embedding.grad


def test_separability_matches_equations_7_and_8_by_hand():
    embedding = [[0.0, 0], [2, 0], [1, 3], [5, 0], [5, 3]]  # group means (1,0), (1,3), (5,0), (5,3)
    method = create("separability")
    loss, _, gradient = step(method, [0.5] * 5, [0, 0, 1, 2, 3], embedding)
    assert loss == approx(0.5 + 3 / 4)
    assert gradient[2].tolist() == approx([3 / 32, 1 / 8])
    loss, _, gradient = step(method, [0.5] * 4, [0, 0, 1, 3], embedding[:4])
    assert (loss, gradient.abs().sum()) == (approx(0.5), 0)
    assert method.diagnostics() == {"applied_share": 0.5}


def test_group_dro_remembers_and_the_memoryless_variant_does_not():
    remembering, memoryless = create("group-dro"), create("group-dro-memoryless")
    for _ in range(100):
        top_weights = [
            step(method, [1, 0, 0, 0], [0, 1, 2, 3])[0] for method in (remembering, memoryless)
        ]
    assert top_weights == approx([0.475, 0.252], abs=5e-4)


def test_group_dro_matches_the_update_rule_written_out():
    sizes, rng, q = np.array([100, 4, 9, 100]), np.random.default_rng(0), np.full(4, 0.25)
    method = create("group-dro", sizes.tolist(), eta=0.3, adjustment=2.0)
    for _ in range(10):
        groups, losses = rng.integers(4, size=5), rng.uniform(0.1, 2, 5)
        means = np.array([losses[groups == g].mean() if g in groups else 0 for g in range(4)])
        q *= np.exp(0.3 * (means + 2 / np.sqrt(sizes)))
        q /= q.sum()
        assert step(method, losses, groups)[0] == approx(q @ means, rel=1e-5)


@pytest.mark.parametrize("name", PLAIN_LOSSES)
@pytest.mark.parametrize("groups", [[0], [1, 2], [0, 1, 2, 3]])
def test_absent_groups_and_identical_embeddings_give_no_nan(name, groups):
    loss, *gradients = step(create(name, (10, 5, 5, 10)), [0.7] * len(groups), groups)
    assert np.isfinite(loss)
    assert all(gradient.isfinite().all() for gradient in gradients if gradient is not None)
