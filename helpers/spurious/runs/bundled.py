"""The notebooks and stored results: beside the book in a checkout, inside an installed package."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
ROOT = _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parents[1]

NOTEBOOKS = ROOT / "notebooks"
RESULTS = ROOT / "book" / "results"
PRESETS = Path(__file__).parent / "presets"
PAPERS = Path(__file__).parent / "papers"
