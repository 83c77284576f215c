# Run this first. It installs the book's package, if that is missing.
import importlib.metadata
import importlib.util
import subprocess
import sys
from pathlib import Path

SITE = ""  # the book's address, ending in a slash
WHEEL = "NAME.whl"


def install(extras: str, *modules: str) -> None:
    is_installed = any(importlib.metadata.distributions(name="spurious-book"))
    if is_installed and all(map(importlib.util.find_spec, modules)):
        return
    if is_installed:
        origin = ""  # keep it, and add what it lacks
    elif Path(WHEEL).exists():
        origin = f" @ {Path(WHEEL).resolve().as_uri()}"
    elif SITE:
        origin = f" @ {SITE}portable/{WHEEL}"
    else:
        raise RuntimeError(
            f"This notebook needs {WHEEL}. Take it from the book's download menu "
            f"(Package), put it in {Path.cwd()}, and run this cell again."
        )
    print("Installing the book's package. This can take a few minutes.")
    command = [sys.executable, "-m", "pip", "install", f"spurious-book[{extras}]{origin}"]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        raise RuntimeError(f"pip failed:\n{result.stderr}")
    importlib.invalidate_caches()
    print("Done. If the sliders do not appear, save the notebook and reload the page.")
