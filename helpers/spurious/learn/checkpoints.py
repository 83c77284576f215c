"""Save and restore all that training needs to continue as if it had never stopped."""

import pickle
import warnings
from pathlib import Path
from typing import Any

import torch

from spurious.data.sources.folders import atomic


def save(
    path: Path, parts: dict[str, Any], generator: torch.Generator, fit: dict[str, Any]
) -> None:
    state = {name: part.state_dict() for name, part in parts.items()}
    with atomic(path) as partial, partial.open("wb") as file:
        torch.save({**state, "generator": generator.get_state(), "fit": fit}, file)


def restore(path: Path | None, parts: dict[str, Any], generator: torch.Generator) -> dict[str, Any]:
    """Load ``parts`` and ``generator`` in place and return the fit so far, which may be empty."""
    if path is None or not path.exists():
        return {}
    try:
        state = torch.load(path, map_location="cpu", weights_only=True)  # tensors only, no code
    except (OSError, EOFError, RuntimeError, pickle.UnpicklingError):
        warnings.warn(f"the checkpoint {path} is damaged; this run starts again", stacklevel=2)
        return {}
    for name, part in parts.items():
        part.load_state_dict(state[name])
    generator.set_state(state["generator"])
    return state["fit"]
