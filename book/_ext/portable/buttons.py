"""The buttons above a page: its notebook, the package, and Colab and the source if known."""

from pathlib import Path
from typing import Any

from sphinx.application import Sphinx

from portable.places import FOLDER, WHEEL, Places, notebook_name


def add(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    if tree is None:
        return
    path = Path(app.env.doc2path(page, base=False))
    places, buttons = Places.from_environment(), context["header_buttons"]
    if path.suffix == ".ipynb":
        folder = context["pathto"](FOLDER, 1)
        menu = next(button for button in buttons if button.get("label") == "download-buttons")
        menu["buttons"] = [
            _link(f"{folder}/{notebook_name(page)}", "Notebook", "fas fa-code", "notebook"),
            _link(f"{folder}/{WHEEL}", "Package", "fas fa-box", "package"),
            *(button for button in menu["buttons"] if button["type"] == "javascript"),
        ]
        if colab := places.colab(page):
            buttons.insert(0, _link(colab, "Colab", "fas fa-rocket", "colab"))
    if source := places.source(path.as_posix()):
        buttons.insert(0, _link(source, "Source", "fas fa-code-branch", "source"))


def _link(url: str, text: str, icon: str, label: str) -> dict[str, str]:
    return {"type": "link", "url": url, "text": text, "icon": icon, "label": f"portable-{label}"}
