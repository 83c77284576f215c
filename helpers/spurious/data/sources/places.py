"""The four scene categories of Places365 that serve as land and water."""

from pathlib import Path

from spurious.data.sources.folders import DataError
from spurious.data.sources.parts import Part
from spurious.data.sources.photos import content_hash
from spurious.data.sources.source import Download, Source

LAND, WATER = ("b/bamboo_forest", "f/forest/broadleaf"), ("l/lake/natural", "o/ocean")
_PICTURES = Part(
    "Places365",
    r"data_(256|large)(_standard)?",
    r"train_(256|large)_places365standard",
    keep=rf"({'|'.join(LAND + WATER)})/\d+\.jpg",
    is_whole=Path.is_dir,
)


def read() -> tuple[list[Path], list[Path]]:
    """The land scenes and the water scenes."""
    root = _PICTURES.open()
    scenes = {name: sorted((root / name).glob("[0-9]*.jpg")) for name in LAND + WATER}
    if empty := [name for name, files in scenes.items() if not files]:
        raise DataError(f"{root} has no pictures in {empty[0]}")
    land, water = ([file for name in kind for file in scenes[name]] for kind in (LAND, WATER))
    return land, water


PLACES = Source(
    "places",
    _PICTURES.locate,
    lambda: "".join(map(content_hash, read())),
    manual="train_256_places365standard.tar, packed or not,",
    downloads=(
        Download(
            "train_256_places365standard.tar",
            ("http://data.csail.mit.edu/places/places365/",),
            "53ca1c756c3d1e7809517cc47c5561c5",
        ),
    ),
)
