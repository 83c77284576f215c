"""A Sphinx extension that keeps a named tuple's stock docstrings off the page of public names."""

from typing import Any

from sphinx.application import Sphinx


def is_stock(app: Sphinx, kind: str, name: str, member: Any, *rest: Any) -> bool | None:
    """None leaves the choice to autodoc."""
    return str(member.__doc__).startswith("Alias for field") or None


def setup(app: Sphinx) -> dict[str, bool]:
    app.setup_extension("sphinx.ext.autodoc")
    app.connect("autodoc-skip-member", is_stock)
    return {"parallel_read_safe": True}
