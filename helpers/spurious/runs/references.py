"""EIIL's first two stages. The reference model is a run of its own, so that runs can share it."""

from dataclasses import replace
from typing import Any

import numpy as np

from spurious.data import GroupedData, Splits, dataset
from spurious.runs.methods import METHODS, method_entry
from spurious.runs.spec import RunSpec

PROBE_ROWS = 20_000


def reference_spec(spec: RunSpec) -> RunSpec | None:
    """An ERM or oracle reference is trained like the final model, for ``reference_epochs``."""
    if not (method := method_entry(spec.method).reference):
        return None
    settings = spec.as_dict() | {"method_digest": None}
    if method == "vae":
        kept = ("dataset", "zeta", "seed", *dataset(spec.dataset).settings)
        settings = {name: settings.get(name) for name in kept}
    elif "features" not in settings:
        settings["features"] = "none" if spec.model in ("linear", "mlp") else None
    options = {
        name: value for name, value in spec.options.items() if name in METHODS[method].options
    }
    own = {"method": method, "options": options, "epochs": int(spec.options["reference_epochs"])}
    return RunSpec(**settings | own | {"selection": "last"})


def with_inferred(train: GroupedData, logits: np.ndarray, steps: int, seed: int) -> GroupedData:
    """The training set in the two environments that maximise equation 2.

    A reference that makes no error leaves the closed form one environment. ``steps`` of Adam, as in
    EIIL's release, then stay near their random start, because every slope is nearly zero.
    """
    import torch

    from spurious.learn import invariance

    if not np.isfinite(logits).all():
        raise ValueError("the reference model diverged, so no environments can be inferred from it")
    g = invariance.slopes(torch.as_tensor(logits), torch.as_tensor(train.label))
    if steps:
        part = invariance.infer_by_ascent(g, steps, torch.Generator().manual_seed(seed))
    else:
        part = invariance.infer(g)
    if part.all() or not part.any():
        raise ValueError(
            f"the reference model is {'wrong' if part.all() else 'right'} on every training row, "
            "which leaves one environment; change the option reference_epochs, usually to fewer"
        )
    return replace(train, environment=part.numpy().astype(int))


def measures(splits: Splits, logits: dict[str, np.ndarray]) -> dict[str, float]:
    """How a model would serve as a reference, and what the closed form would infer from it.

    The spurious feature score is its accuracy on the attribute of the validation rows. The others
    are on the training rows, where the true minority is the rows that conflict with the shortcut.
    """
    import torch

    from spurious.learn import invariance

    g = invariance.slopes(torch.as_tensor(logits["train"]), torch.as_tensor(splits.train.label))
    part = invariance.infer(g)
    score = np.mean(logits["validation"].argmax(1) == splits.validation.attribute)
    return {
        "spurious_feature_score": float(score),
        "invariant_penalty": float(invariance.invariant_penalty(g, part.float()).nan_to_num()),
        **overlap(part.numpy(), splits.train.conflicts),
    }


def overlap(inferred: np.ndarray, conflicts: np.ndarray) -> dict[str, float]:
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
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from threadpoolctl import threadpool_limits

    def predicted(part: slice, split: str, target: str) -> Any:
        model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000, tol=1e-3))
        truth = getattr(getattr(splits, split), target)
        with threadpool_limits(1):
            model.fit(means[split][:PROBE_ROWS, part], truth[:PROBE_ROWS])
        return model.predict(means["test"][:, part])

    found = {}
    for name, part in (("mu_s", slice(spurious_dims)), ("mu_c", slice(spurious_dims, None))):
        head = logits.argmax(1) if name == "mu_s" else predicted(part, "train", "label")
        for target in ("label", "attribute"):
            truth = getattr(splits.test, target)
            found[f"head_{name}_{target}"] = float(np.mean(head == truth))
            probe = predicted(part, "validation", target)
            found[f"probe_{name}_{target}"] = float(np.mean(probe == truth))
    return found
