"""Save and restore all that training needs to continue as if it had never stopped."""

import io
import pickle
import warnings
from pathlib import Path
from typing import Any

import torch

from spurious.files import atomic


def of_stage(path: Path, number: int) -> Path:
    """Where a network that a first stage trains keeps its own checkpoint."""
    return path.with_suffix(".stages") / f"{number}.checkpoint"


def save(
    path: Path, parts: dict[str, Any], generator: torch.Generator, fit: dict[str, Any]
) -> None:
    state = {name: part.state_dict() for name, part in parts.items()}
    content = io.BytesIO()  # torch would report a full disk as some other error
    torch.save({**state, "generator": generator.get_state(), "fit": fit}, content)
    try:
        with atomic(path, is_only_writer=True) as partial:
            partial.write_bytes(content.getbuffer())
    except OSError as error:
        warnings.warn(f"training goes on without a new checkpoint: {error.strerror}", stacklevel=2)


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
