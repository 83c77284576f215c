"""Where our notebooks, results and presets are, in a checkout or in an installed package."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
ROOT = _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parents[1]

NOTEBOOKS = ROOT / "notebooks"
RESULTS = ROOT / "book" / "results"
PRESETS = _PACKAGE / "runs" / "presets"
PAPERS = _PACKAGE / "runs" / "papers"

# What the extra `train` holds, as a command that works wherever the package came from.
TRAINING_INSTALL = "`pip install torch torchvision timm`"
