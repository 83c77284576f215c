"""Score a reference model, or a first stage, against the true attributes. No method sees these."""

import numpy as np
import torch

from spurious.data import Splits
from spurious.learn import invariance
from spurious.logistic import fit_logistic

PROBE_ROWS = 20_000


def measures(splits: Splits, logits: dict[str, np.ndarray]) -> dict[str, float]:
    """How a model would serve as a reference, and what the closed form would infer from it.

    The spurious feature score is its accuracy on the attribute of the validation rows. The others
    are on the training rows, where the true minority is the rows that conflict with the shortcut.
    """
    g = invariance.slopes(torch.as_tensor(logits["train"]), torch.as_tensor(splits.train.label))
    part = invariance.infer(g)
    rows = splits.validation
    score = np.mean(rows.agreeing[logits["validation"].argmax(1), rows.attribute])
    return {
        "spurious_feature_score": float(score),
        "invariant_penalty": float(invariance.invariant_penalty(g, part.float()).nan_to_num()),
        **overlap(part.numpy(), splits.train.conflicts),
    }


def overlap(inferred: np.ndarray, conflicts: np.ndarray) -> dict[str, float]:
    """The size of an inferred minority, and its recall and precision for the true one."""
    found = int(np.sum(inferred & conflicts))
    return {
        "minority_share": float(inferred.mean()),
        "minority_recall": found / max(int(conflicts.sum()), 1),
        "minority_precision": found / max(int(inferred.sum()), 1),
    }


def probes(
    splits: Splits, logits: np.ndarray, means: dict[str, np.ndarray], spurious_dims: int
) -> dict[str, float]:
    """Figure 2: how often a linear head on μ_s or μ_c names a test row's label, or its attribute.

    ``head`` is the paper's test: the VAE's own head on μ_s and a new one on μ_c, both trained on
    the training labels. ``probe`` asks what the part holds: it is fitted to the validation rows,
    where label and attribute are independent, on the very target that it is scored on.
    """
    from sklearn.preprocessing import StandardScaler

    def predicted(part: slice, split: str, target: str) -> np.ndarray:
        x, y = means[split][:PROBE_ROWS, part], getattr(getattr(splits, split), target)[:PROBE_ROWS]
        scaler = StandardScaler().fit(x)
        model = fit_logistic(scaler.transform(x), y, max_iter=1000, tol=1e-3)
        return model.predict(scaler.transform(means["test"][:, part]))

    found, test = {}, splits.test
    for name, part in (("mu_s", slice(spurious_dims)), ("mu_c", slice(spurious_dims, None))):
        head = logits.argmax(1) if name == "mu_s" else predicted(part, "train", "label")
        hits = {"label": head == test.label, "attribute": test.agreeing[head, test.attribute]}
        for target in ("label", "attribute"):
            truth = getattr(test, target)
            found[f"head_{name}_{target}"] = float(np.mean(hits[target]))
            probe = predicted(part, "validation", target)
            found[f"probe_{name}_{target}"] = float(np.mean(probe == truth))
    return found
