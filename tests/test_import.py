import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize(("given", "expected"), [(None, "PASSIVE"), ("active", "ACTIVE")])
@pytest.mark.skipif(sys.platform != "linux", reason="reads the report of GNU's OpenMP")
def test_torchs_threads_sleep_while_they_wait_unless_the_user_says_otherwise(given, expected):
    environment = os.environ | {"OMP_DISPLAY_ENV": "verbose", "OMP_WAIT_POLICY": given}
    result = subprocess.run(
        [sys.executable, "-c", "import spurious, torch"],
        env={name: value for name, value in environment.items() if value},
        capture_output=True,
        text=True,
        check=True,
    )
    assert f"OMP_WAIT_POLICY = '{expected}'" in result.stderr
    assert ("GOMP_SPINCOUNT = '0'" in result.stderr) == (expected == "PASSIVE")


COUNT_THREADS = """
import os, {first}
import torch
from spurious.learn.hardware import choose

torch.set_num_threads(2)
torch.zeros(2**20)
before = len(os.listdir("/proc/self/task"))
choose("cpu"), choose("cpu")
print(len(os.listdir("/proc/self/task")) - before)
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("first", "given", "added"), [("torch", None, 6), ("torch", "active", 0), ("spurious", None, 0)]
)
@pytest.mark.skipif(sys.platform != "linux", reason="concerns GNU's OpenMP")
def test_three_idle_teams_are_held_only_if_it_is_too_late_to_set_the_policy(first, given, added):
    environment = os.environ | {"OMP_WAIT_POLICY": given}
    script = COUNT_THREADS.format(first=first)
    output = subprocess.check_output(
        [sys.executable, "-c", script], env={k: v for k, v in environment.items() if v}
    )
    assert int(output) == added
