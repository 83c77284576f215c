"""Sweeps in processes of their own."""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

from spurious.runs import Store, load_preset

WATCHED = {"dataset": "gaussian", "method": "my.py:Watched", "epochs": 6, "batch_size": 2048}


def write_grid(*grids):
    shutil.copy(Path(__file__).with_name("methods.py"), "my.py")
    Path("grid.yaml").write_text(json.dumps({"grids": grids}))


def command(store, *words):
    return [sys.executable, "-m", "spurious", "sweep", "grid.yaml", "--store", store, *words]


def start(store, *words):
    return subprocess.Popen(
        command(store, *words),
        stderr=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def finish(process):
    error = process.communicate(timeout=240)[1]
    return process.returncode, error


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def outcomes(store):
    records = Store(store).find(load_preset("grid.yaml").specs)
    return [(r["test"], r["history"], r["diagnostics"]) for r in records]


def take_steps():
    """The progress at each step of Watched since the last call, for each process."""
    paths = list(Path().glob("steps-*.log"))
    steps = [list(map(float, path.read_text().split())) for path in paths]
    for path in paths:
        path.unlink()
    return steps
