"""What the catalog knows of a data set."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from spurious.data.grouped import Splits
from spurious.data.sources.source import Source
from spurious.files import digest


@dataclass(frozen=True)
class Dataset:
    """``build(zeta, seed, **settings)`` makes the splits; ``settings`` holds the defaults."""

    build: Callable[..., Splits]
    sources: tuple[Source, ...] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    zeta: float = 0.95
    zeta_is_fixed: bool = False
    standardise: bool = False  # whether networks scale each channel as for ImageNet
    model: str = "small-cnn"  # the default
    names: Mapping[str, list[str]] | None = None  # of the classes and attribute values

    def check_zeta(self, name: str, zeta: float) -> None:
        if not 0 <= zeta <= 1:
            raise ValueError(f"zeta must be a share between 0 and 1, not {zeta}")
        if self.zeta_is_fixed and zeta != self.zeta:
            why = ", since its classes and attribute values differ in number" if self.names else ""
            raise ValueError(f"{name} has a fixed ratio, zeta = {self.zeta}{why}")

    def require(self, download: bool = True) -> None:
        for source in self.sources:
            source.require(download)

    def fingerprint(self) -> str:
        """A hash of the content of the sources, whatever their layout on disk."""
        return digest(source.fingerprint().encode() for source in self.sources)
