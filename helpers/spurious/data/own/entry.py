"""A user's file or folder as a data set of the catalog."""

import os
from functools import cache, lru_cache, partial
from pathlib import Path

import numpy as np

from spurious.data.definition import Dataset
from spurious.data.own.pictures import PICTURES
from spurious.data.own.pool import read_pool
from spurious.data.own.subsample import at_ratio, own_zeta
from spurious.data.sources.photos import content_hash
from spurious.data.sources.source import Source
from spurious.files import MissingData, digest


def own_dataset(path: Path) -> Dataset:
    """It is read again once the file, or the folder, its table or a subfolder, has changed."""
    if not path.exists():
        raise MissingData(f"the data set {path} is not there")
    inside = os.listdir(path) if path.is_dir() else []  # noqa: PTH208  (a Path for each is slow)
    parts = [path, *(path / name for name in inside if not name.lower().endswith(tuple(PICTURES)))]
    return _read(path, tuple((s.st_mtime_ns, s.st_size) for s in map(Path.stat, parts)))


@lru_cache(maxsize=4)
def _read(path: Path, state: tuple) -> Dataset:
    pool = read_pool(path)
    files = pool.x if isinstance(pool.x, list) else None

    @cache
    def fingerprint() -> str:
        x = content_hash(files).encode() if files else np.asarray(pool.x)
        split = [] if pool.split is None else [pool.split]
        return digest([x, pool.label, pool.attribute, *split, *pool.side.values()])

    return Dataset(
        partial(at_ratio, pool),
        (Source(path.name, lambda: path, fingerprint, path.name),),
        {"rows": None} | ({"image_size": 128} if files else {}),
        zeta=own_zeta(pool),
        zeta_is_fixed=pool.pairing is not None,
        model="small-cnn" if files or np.asarray(pool.x).ndim == 4 else "mlp",
        names={"labels": pool.labels, "attributes": pool.attributes},
    )
