"""One JSON file per run, named by the hashes of its spec and of its data's content."""

import json
import warnings
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from spurious.data.sources.folders import atomic
from spurious.runs.spec import RunSpec

FORMAT = 1

Record = dict[str, Any]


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

    def lock(self, spec: RunSpec, fingerprint: str) -> AbstractContextManager:
        """Held while a run trains, so that no other process does it too. A kill releases it."""
        (folder := self.folder / ".locks").mkdir(parents=True, exist_ok=True)
        return FileLock(folder / self.path(spec, fingerprint).stem)

    def get_logits(self, spec: RunSpec, fingerprint: str) -> np.ndarray | None:
        """A reference model's logits for the training rows, if they are here and whole."""
        try:
            return np.load(self._logits_path(spec, fingerprint), allow_pickle=False)
        except (OSError, ValueError, EOFError):
            return None

    def put_logits(self, spec: RunSpec, fingerprint: str, logits: np.ndarray) -> None:
        with atomic(self._logits_path(spec, fingerprint)) as partial:
            np.save(partial, logits)

    def _logits_path(self, spec: RunSpec, fingerprint: str) -> Path:
        return self.folder / "logits" / self.path(spec, fingerprint).with_suffix(".npy").name

    def get(self, spec: RunSpec, fingerprint: str) -> Record | None:
        path = self.path(spec, fingerprint)
        return _read(path) if path.exists() else None

    def put(self, spec: RunSpec, record: Record) -> None:
        with atomic(self.path(spec, record["data"]["fingerprint"])) as partial:
            partial.write_text(json.dumps(record, allow_nan=False), encoding="utf-8")

    def records(self) -> list[Record]:
        """Every readable record, the oldest first."""
        records = filter(None, map(_read, self.folder.glob(f"{'[0-9a-f]' * 16}-*.json")))
        return sorted(records, key=lambda record: record["finished"])


def check_format(version: int, path: Path) -> None:
    if version > FORMAT:
        raise ValueError(f"{path} has format {version}, from a newer version of this package")


def _read(path: Path) -> Record | None:
    try:
        record = json.loads(path.read_bytes())
        version = int(record["format"])
        whole = version > FORMAT or {"spec", "data", "test", "finished"} <= record.keys()
    except (ValueError, KeyError, TypeError):
        whole = False
    if not whole:
        warnings.warn(f"{path} is damaged, so its run counts as not done", stacklevel=3)
        return None
    check_format(version, path)
    return record
