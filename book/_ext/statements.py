"""A Sphinx extension that lets a search for "Theorem 5" land on the statement.

Sphinx's search drops numbers from a query, except where the whole query names an index entry.
"""

import re

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

NUMBERED = re.compile(r"\w+ \d+(\.\d+)*")


def index_statements(app: Sphinx, doctree: nodes.document) -> None:
    for statement in list(doctree.findall(nodes.admonition)):
        if "statement" not in statement["classes"]:
            continue
        title = statement[0].astext()
        number = NUMBERED.match(title)
        name = number[0] if number else title
        anchor = nodes.make_id(f"statement {name}")
        statement["ids"].append(anchor)
        entry = ("single", name, anchor, "main", None)
        statement += addnodes.index(entries=[entry])


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("doctree-read", index_statements)
    return {"parallel_read_safe": True}
