"""Choose the device, and the precision and memory layout that are fastest on it."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

import torch


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    precision: str

    def autocast(self) -> AbstractContextManager:
        if self.precision == "float32":
            return nullcontext()
        return torch.autocast(self.device.type, torch.bfloat16)

    @property
    def name(self) -> str:
        if self.device.type == "cuda":
            return f"cuda ({torch.cuda.get_device_name(self.device)})"
        return self.device.type


def choose(device: str = "auto", precision: str = "auto") -> Hardware:
    """CUDA, then MPS, then the CPU; bfloat16 only where the hardware has instructions for it."""
    present = [f"cuda:{i}" for i in range(torch.cuda.device_count())]
    present = (
        ["cuda"] * bool(present) + present + ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    )
    if device not in ("auto", *present):
        raise ValueError(
            f"device {device!r} is not available; this machine has {', '.join(present)}"
        )
    if precision not in ("auto", "float32", "bfloat16"):
        raise ValueError(f"precision must be auto, float32 or bfloat16, not {precision!r}")
    chosen = torch.device(present[0] if device == "auto" else device)
    if precision == "auto":
        precision = "bfloat16" if _has_bfloat16(chosen) else "float32"
    return Hardware(chosen, precision)


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    return device.type == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
