"""CelebA's aligned faces and attributes, in the official, torchvision, Kaggle or WILDS layout."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from spurious.data.sources.parts import Part
from spurious.data.sources.photos import content_hash
from spurious.data.sources.source import Source
from spurious.files import DataError, digest
from spurious.tabular.lists import codes, header_with, pick, read_rows

_TABLE = Part("CelebA's list_attr_celeba", r"list_attr_celeba\.(txt|csv)", "(?!img_).*celeba.*")
_PICTURES = Part(
    "CelebA's img_align_celeba", "img_align_celeba", ".*celeba.*", is_whole=Path.is_dir
)
# Every attribute that a data set of ours reads.
ATTRIBUTES = (
    *("Black_Hair", "Blond_Hair", "Male", "Smiling", "Young", "Eyeglasses"),
    *("High_Cheekbones", "Big_Nose", "Bags_Under_Eyes", "Chubby"),
)


def read(attributes: Sequence[str]) -> tuple[list[Path], np.ndarray]:
    """Every picture, and whether it has each of the named attributes."""
    names, flags = read_table(_TABLE.open(), attributes)
    folder = _PICTURES.open()
    folder = folder / folder.name if (folder / folder.name).is_dir() else folder  # as on Kaggle
    return [folder / name for name in names], flags


def read_table(path: Path, attributes: Sequence[str]) -> tuple[list[str], np.ndarray]:
    rows, wanted = read_rows(path), [name.lower() for name in attributes]
    header, start = header_with(path, rows, attributes)
    announced = rows[0][0] if start == 2 and len(rows[0]) == 1 else ""
    if announced.isdigit() and int(announced) != len(rows) - 2:
        raise DataError(f"{path} announces {announced} rows but has {len(rows) - 2}")
    if "image_id" not in header and header[0]:
        header = ["", *header]  # the official file gives its first column no name
    first = header.index("image_id") if "image_id" in header else 0
    names, *columns = pick(path, rows[start:], [first, *map(header.index, wanted)])
    return names, np.array([codes(path, column, (-1, 0, 1)) for column in columns]).T > 0


def _locate() -> Path:
    _TABLE.locate()
    return _PICTURES.locate()


def _fingerprint() -> str:
    photos, flags = read(ATTRIBUTES)
    return digest([content_hash(photos).encode(), flags])


CELEBA = Source(
    "celeba",
    _locate,
    _fingerprint,
    manual="img_align_celeba and list_attr_celeba, from mmlab.ie.cuhk.edu.hk/projects/CelebA.html "
    "(non-commercial research only),",
)
