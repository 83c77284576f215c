"""The table of contents as a notebook, since JupyterLab lists files only by name."""

from collections.abc import Mapping

import nbformat
from bs4 import BeautifulSoup
from sphinx.application import Sphinx

from portable.places import notebook_name
from portable.prose import heading_text

NAME = "00-contents.ipynb"


def cell(app: Sphinx, bodies: Mapping[str, BeautifulSoup]) -> nbformat.NotebookNode:
    relations = app.env.collect_relations()  # each page's parent, previous page and next page
    lines, page = [], app.config.root_doc
    while page:
        lines.append(f"- [{heading_text(bodies[page].find('h1'))}]({notebook_name(page)})")
        page = relations[page][2]
    return nbformat.v4.new_markdown_cell("\n".join(["# Contents", "", *lines]))
