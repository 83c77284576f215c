"""A chapter in a real JupyterLab, with a real kernel."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time

import pytest
from playwright.sync_api import expect

from spurious import theory
from support import ROOT

CHAPTER = "01-two-features.ipynb"


@pytest.fixture
def lab(tmp_path):
    shutil.copy(ROOT / "notebooks" / CHAPTER, CHAPTER)
    token = secrets.token_hex()
    folders = {
        name: str(tmp_path / "jupyter")
        for name in ("JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR", "JUPYTERLAB_WORKSPACES_DIR")
    }
    flags = [
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--expose-app-in-browser"),
        *("--LabApp.news_url=None", "--LabApp.extension_manager=readonly"),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    command = [sys.executable, "-m", "jupyterlab", *flags]
    with subprocess.Popen(command, env=os.environ | folders | {"JUPYTER_TOKEN": token}) as server:
        try:
            while not (started := list(tmp_path.glob("jupyter/jpserver-*.json"))):
                assert server.poll() is None
                time.sleep(0.2)
            time.sleep(1)
            yield f"{json.loads(started[0].read_text())['url']}lab/tree/{CHAPTER}?token={token}"
        finally:
            server.terminate()


def test_a_widget_moves_in_jupyterlab(browser, lab, visit):
    page = visit(lab, viewport={"width": 1300, "height": 1600})
    page.set_default_timeout(90_000)
    page.get_by_text("| Idle").wait_for()
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells').then(() => {})")
    page.evaluate("jupyterapp.shell.currentWidget.content.scrollToItem(4, 'start').then(() => {})")
    widget = page.locator(".widget-vbox").first
    line = widget.locator(".scatterlayer path.js-line").first
    before = line.get_attribute("d")

    widget.locator(".noUi-handle").first.press("Home")
    expect(line).not_to_have_attribute("d", before, timeout=30_000)
    upright = theory.GaussianModel.standard([2, 6], 0.5).accuracy([1, 0])
    expect(widget).to_contain_text(f"minority {upright:.1%}", timeout=30_000)
