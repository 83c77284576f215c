"""One JSON file per run, named by the hashes of its spec and of its data's content."""

import io
import json
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import from_json

from spurious import locks
from spurious.data.sources.folders import atomic
from spurious.runs.spec import RunSpec, spec_key

FORMAT = 1

Record = dict[str, Any]
_PARTS: dict[str, Any] = dict.fromkeys(
    ("spec", "data", "validation", "test", "diagnostics", "flags"), dict
)
_PARTS |= {"history": list, "seconds": int | float, "finished": str}


class Store:
    """A folder of records. A record appears whole or not at all, so any run may be killed."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser()
        if self.folder.exists() and not self.folder.is_dir():
            raise ValueError(f"the store {folder} is a file, not a folder")

    def path(self, spec: RunSpec, fingerprint: str) -> Path:
        return self.folder / f"{spec.key}-{fingerprint}.json"

    def checkpoint(self, spec: RunSpec, fingerprint: str) -> Path:
        return self.path(spec, fingerprint).with_suffix(".checkpoint")

    @contextmanager
    def lock(self, spec: RunSpec, fingerprint: str) -> Iterator[None]:
        """Held while a run trains, so that no other process does it too. A kill releases it."""
        stem = self.path(spec, fingerprint).stem
        with locks.lease(self.folder / ".locks" / stem):
            for half_written in self.folder.glob(f".*-{stem}.*"):
                half_written.unlink(missing_ok=True)
            yield

    def is_locked(self, spec: RunSpec, fingerprint: str) -> bool:
        return locks.is_held(self.folder / ".locks" / self.path(spec, fingerprint).stem)

    def get_logits(self, spec: RunSpec, fingerprint: str) -> np.ndarray | None:
        """A reference model's logits for the training rows, if they are here and whole."""
        try:
            return np.load(self._logits_path(spec, fingerprint), allow_pickle=False)
        except (OSError, ValueError, EOFError):
            return None

    def put_logits(self, spec: RunSpec, fingerprint: str, logits: np.ndarray) -> None:
        np.save(content := io.BytesIO(), logits)  # NumPy would hide that a disk is full
        with atomic(self._logits_path(spec, fingerprint)) as partial:
            partial.write_bytes(content.getbuffer())

    def _logits_path(self, spec: RunSpec, fingerprint: str) -> Path:
        return self.folder / "logits" / self.path(spec, fingerprint).with_suffix(".npy").name

    def get(self, spec: RunSpec, fingerprint: str) -> Record | None:
        path = self.path(spec, fingerprint)
        return _read(path) if path.exists() else None

    def put(self, spec: RunSpec, record: Record) -> None:
        with atomic(self.path(spec, record["data"]["fingerprint"])) as partial:
            partial.write_text(json.dumps(record, allow_nan=False), encoding="utf-8")
        self.checkpoint(spec, record["data"]["fingerprint"]).unlink(missing_ok=True)
        self.forget_failure(spec)

    def put_failure(self, spec: RunSpec, reason: str, details: str = "") -> None:
        """Keep why a run failed, if there is room. The next sweep tries it again."""
        with suppress(OSError), atomic(self._failure_path(spec)) as partial:
            partial.write_text(f"{reason}\n\n{json.dumps(spec.as_dict())}\n\n{details}", "utf-8")

    def failure(self, spec: RunSpec) -> str | None:
        with suppress(OSError):
            return self._failure_path(spec).read_text("utf-8", "replace").partition("\n")[0]
        return None

    def forget_failure(self, spec: RunSpec) -> None:
        self._failure_path(spec).unlink(missing_ok=True)

    def _failure_path(self, spec: RunSpec) -> Path:
        return self.folder / "failures" / f"{spec.key}.txt"

    def find(self, specs: Iterable[RunSpec]) -> Iterator[Record]:
        """The specs' records, one by one. Of runs on two copies of the data, the later counts."""
        if not self.folder.is_dir():
            raise ValueError(f"there is no store at {self.folder}")
        names = defaultdict(list)
        for path in self.folder.iterdir():
            if path.suffix == ".json":
                names[path.name.partition("-")[0]].append(path)
        for spec in specs:
            if found := list(filter(None, map(_read, names.get(spec.key, ())))):
                yield max(found, key=lambda record: record["finished"])

    def records(self) -> list[Record]:
        """Every readable record, the oldest first."""
        records = filter(None, map(_read, self.folder.glob(f"{'[0-9a-f]' * 16}-*.json")))
        return sorted(records, key=lambda record: record["finished"])


def check_format(version: int, path: Path) -> None:
    if version > FORMAT:
        raise ValueError(f"{path} has format {version}, from a newer version of this package")


def is_whole(record: Any) -> bool:
    """Whether it has the parts of a record. Its fingerprint becomes part of a file's name."""
    try:
        return (
            all(isinstance(record[name], kind) for name, kind in _PARTS.items())
            and isinstance(record["test"]["accuracy"], float)
            and isinstance(record["spec"]["method"], str)
            and record["data"]["fingerprint"].isalnum()
        )
    except (KeyError, TypeError, AttributeError):
        return False


def _read(path: Path) -> Record | None:
    try:
        record = from_json(path.read_bytes())
        version = int(record["format"])
        whole = version > FORMAT or (
            is_whole(record) and path.name.startswith(spec_key(record["spec"]))
        )
    except (ValueError, KeyError, TypeError, AttributeError):
        whole = False
    if not whole:
        warnings.warn(f"{path} is damaged, so its run counts as not done", stacklevel=3)
        return None
    check_format(version, path)
    return record
