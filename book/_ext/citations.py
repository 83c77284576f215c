"""A Sphinx extension that lets a screen reader count the entries of the bibliography.

Docutils gives each a role that is no longer taken for an item of the list that holds it.
"""

from typing import Any

from sphinx.application import Sphinx


def mark_entries(app: Sphinx, page: str, template: str, context: dict[str, Any], _: Any) -> None:
    if "body" in context:
        context["body"] = context["body"].replace(' role="doc-biblioentry"', ' role="listitem"')


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("html-page-context", mark_entries)
    return {"parallel_read_safe": True}
