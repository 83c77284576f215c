"""A downloaded chapter runs by itself under a kernel, where its figures are real widgets."""

import nbformat
import pytest
from nbclient import NotebookClient

from support import ROOT


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/[0-9]*.ipynb")), ids=lambda p: p.stem)
def test_a_chapter_runs_outside_the_book(path):
    notebook = NotebookClient(
        nbformat.read(path, 4), timeout=300, store_widget_state=False
    ).execute()
    cells = [
        cell for cell in notebook.cells if cell.cell_type == "code" and "explore(" in cell.source
    ]
    assert cells
    assert all(
        "application/vnd.jupyter.widget-view+json" in cell.outputs[-1].data for cell in cells
    )
