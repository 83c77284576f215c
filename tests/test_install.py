"""The package as users get it: installed outside the checkout, with no extras."""

import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from support import ROOT

EXTRAS = (
    "torch",
    "functorch",
    "plotly",
    "ipywidgets",
    "anywidget",
    "huggingface",
    "transformers",
    "spurious",
)


def call(*command):
    result = subprocess.run(command, capture_output=True, text=True)
    return result.returncode, result.stdout + result.stderr


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_reruns_without_torch(origin, tmp_path):
    if origin == "wheel":  # by way of the source distribution
        status, output = call(
            sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT
        )
        assert status == 0, output
        target = next(tmp_path.glob("*.whl"))
    elif (ROOT / ".git").exists():
        target = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("needs a git checkout")

    # The new environment borrows our libraries, so that nothing is downloaded.
    venv.create(home := tmp_path / "env", symlinks=True)
    packages = next(home.glob("lib/python*/site-packages"))
    for path in Path(sysconfig.get_path("purelib")).iterdir():
        if not any(name in path.name.lower() for name in EXTRAS):
            (packages / path.name).symlink_to(path)
    status, output = call(
        home / "bin/python", "-m", "pip", "install", "--no-index", "--no-build-isolation", target
    )
    assert status == 0, output

    spurious = home / "bin/spurious"
    status, output = call(
        spurious, "rerun", "zeta-sweep", "-p", "seeds", "0", "-p", "zetas", "0.9,0.99,0.999"
    )
    assert (status, "Mean error" in output) == (0, True), output
    assert "90 of 90" in call(spurious, "table", "forecast")[1]
    status, output = call(spurious, "run", "--dataset", "gaussian", "--method", "erm")
    assert (status, "needs PyTorch" in output) == (2, True), output
