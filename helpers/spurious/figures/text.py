"""Numbers for the prose, tables, and labels. A label such as ``m_inv`` gets its subscript."""

import html
import inspect
import re
from base64 import b64encode
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import isnan
from textwrap import dedent
from typing import Any, SupportsFloat

from IPython.display import Markdown

_SUBSCRIPT = re.compile(r"(?<!\w)([A-Za-zζτμ])_([a-z0-9]+)\b")
_UNBROKEN = re.compile(r"\[[^\[\]]{1,24}\]|± [\d.]+")


@dataclass(frozen=True, repr=False)
class Shown:
    """What a notebook displays: HTML where it can, and otherwise plain text."""

    text: str
    markup: str | None = None

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str | None:
        return self.markup


def num(value: SupportsFloat, spec: str = ".3g") -> Shown:
    """A computed number, for an ``eval`` role in the prose."""
    return Shown(format(float(value), spec).replace("-", "−"))


def pct(value: SupportsFloat, decimals: int = 1) -> Shown:
    """A fraction as a percentage, for prose."""
    return num(value, f".{decimals}%")


def source(*objects: Any) -> Markdown:
    """The code of some functions or classes, as the package has it."""
    return Markdown("\n".join(f"```python\n{dedent(inspect.getsource(o))}```" for o in objects))


def to_html(text: str) -> str:
    return _SUBSCRIPT.sub(r"\1<sub>\2</sub>", html.escape(text, quote=False))


def to_mathtext(text: str) -> str:
    return _SUBSCRIPT.sub(r"\1$_\\mathrm{\2}$", text.replace("$", r"\$"))


def table(
    rows: Iterable[Mapping[str, Any]],
    caption: str = "",
    source: str = "Computed here",
    digits: str = ".5g",
) -> Shown:
    """A table with a row for each mapping. ``digits`` is the format of its floats."""
    rows = list(rows)
    names = list(dict.fromkeys(name for row in rows for name in row))
    cells = [[_cell(row.get(name, ""), digits) for name in names] for row in rows]

    def line(tag: str, texts: list[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{_cell_html(text)}</{tag}>" for text in texts) + "</tr>"

    markup = (
        f'<div class="spurious-table" tabindex="0"><table><thead>{line("th", names)}</thead>'
        f"<tbody>{''.join(line('td', row) for row in cells)}</tbody></table></div>"
        f'<p class="spurious-caption">{caption_html(caption, source)}</p>'
    )
    return Shown("\n".join("\t".join(row) for row in [names, *cells]), markup)


def caption_html(caption: str, source: str) -> str:
    """A caption, led by where its numbers come from."""
    return f"<strong>{to_html(source.removesuffix('.'))}.</strong> {to_html(caption)}"


def image_html(png: bytes, description: str) -> str:
    address = f"data:image/png;base64,{b64encode(png).decode()}"
    return f'<img alt="{html.escape(description)}" src="{address}">'


def _cell_html(text: str) -> str:
    """On a narrow screen a cell may wrap, but not inside an interval or after a ±."""
    return _UNBROKEN.sub(r'<span class="unbroken">\g<0></span>', to_html(text))


def _cell(value: Any, digits: str) -> str:
    if isinstance(value, float):
        return "" if isnan(value) else format(value, digits).replace("-", "−")
    return str(value)
