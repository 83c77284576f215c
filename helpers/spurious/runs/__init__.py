"""From a spec to a stored record, and from records to tables.

spec → data → fit → group report → store → table or figure
"""

from spurious.runs.execute import run
from spurious.runs.grids import Preset, expand, load_preset
from spurious.runs.spec import RunSpec
from spurious.runs.store import Record, Store
from spurious.runs.sweeps import sweep

__all__ = ["Preset", "Record", "RunSpec", "Store", "expand", "load_preset", "run", "sweep"]
