"""A page's HTML as the plain Markdown that JupyterLab, VS Code, Colab and GitHub all read."""

import html
import re
from collections.abc import Callable
from urllib.parse import urlsplit

from bs4 import Tag
from markdownify import MarkdownConverter


def heading_text(heading: Tag) -> str:
    return heading.get_text().removesuffix("#").strip()


def fold(title: str, body: str) -> str:
    return f"<details>\n<summary><b>{html.escape(title)}</b></summary>\n\n{body}\n\n</details>"


def fold_parts(details: Tag) -> tuple[str, Tag]:
    """The title and the content of a dropdown."""
    return details.summary.get_text().strip(), details.find(class_="sd-summary-content")


def _has(element: Tag, name: str) -> bool:
    return name in element.get("class", [])


def _language(pre: Tag) -> str:
    block = pre.find_parent(class_=re.compile("highlight-"))
    return block["class"][0].removeprefix("highlight-") if block else ""


def _tex(text: str) -> str:
    """Without the page's delimiters, and on one line so that it can stand in a quotation."""
    tex = " ".join(text.strip()[2:-2].split())
    # Sphinx wraps every equation of several lines, though ours have an environment of their own.
    return re.sub(r"^\\begin\{split\} ?(\\begin.*?) ?\\end\{split\}$", r"\1", tex)


class Prose(MarkdownConverter):
    def __init__(self, link: Callable[[str], str]) -> None:
        super().__init__(
            heading_style="atx",
            bullets="-",
            sub_symbol="<sub>",
            sup_symbol="<sup>",
            wrap=True,
            wrap_width=None,
            code_language_callback=_language,
        )
        self.link = link

    def block(self, element: Tag) -> str:
        return self.process_tag(element).strip()

    def picture(self, description: str, address: str) -> str:
        words = re.sub(r"[][$]", r"\\\g<0>", description)
        return f"![{words}]({address})"

    def escape(self, text: str, parent_tags: set[str]) -> str:
        text = html.escape(super().escape(text, parent_tags), quote=False)
        return re.sub(r"[$|`]", r"\\\g<0>", text)

    def convert_a(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if _has(el, "headerlink"):
            return ""
        href = el.get("href", "")
        return f"[{text}]({href if urlsplit(href).scheme else self.link(href)})"

    def convert_span(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if not _has(el, "math"):
            return text
        tex = _tex(el.get_text())
        if "table" in parent_tags:  # where a bar would end the cell
            tex = tex.replace(r"\|", r"\Vert ").replace("|", r"\vert ").strip()
        return f"${tex}$"

    def convert_div(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if _has(el, "math"):
            tex = _tex("".join(el.find_all(string=True, recursive=False)))
            if number := el.find(class_="eqno"):
                tex += rf" \tag{{{number.get_text().strip('()#')}}}"
            return f"\n\n$${tex}$$\n\n"
        if _has(el, "admonition"):
            return "\n" + self.convert_blockquote(el, text, parent_tags)
        if _has(el, "citation"):  # an entry of the bibliography, on one line with its number
            return f"\n\n{' '.join(text.split())}\n\n"
        return super().convert_div(el, text, parent_tags)

    def convert_p(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if _has(el, "admonition-title"):
            text = f"**{text.strip()}**"
        return super().convert_p(el, text, parent_tags)

    def convert_details(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        title, content = fold_parts(el)
        return f"\n\n{fold(title, self.block(content))}\n\n"

    def convert_dt(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f"\n\n**{text.strip()}:** "

    def convert_dd(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f"{text.strip()}\n\n"
