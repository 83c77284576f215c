"""Sliders with a kernel: ipywidgets that call the function each time one moves.

A figure's whole content is one value of one widget. So it cannot arrive in part, and a page that is
reloaded gets all of it back from the kernel.
"""

import html
import json
import traceback
from base64 import b64encode
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import Any

import anywidget
import ipywidgets as widgets
import traitlets

from spurious.figures.alternative import describe
from spurious.figures.browser import WEB, panel, typed_array
from spurious.figures.controls import control
from spurious.figures.marks import Plot, panels
from spurious.figures.sliders import Slider
from spurious.figures.still import matplotlib_figure, png
from spurious.figures.text import caption_html


def _web(*names: str) -> str:
    return "\n".join((WEB / name).read_text(encoding="utf-8") for name in names)


class Library(anywidget.AnyWidget):
    """Plotly's script. It is 5 MB, so all the figures of a kernel share one copy."""

    _esm = (
        "const module = {};\n"  # which keeps the script from looking for a module loader
        + files("plotly").joinpath("package_data/plotly.min.js").read_text(encoding="utf-8")
        + _web("library.js")
    )


@cache
def _library() -> Library:
    return Library(layout={"display": "none"})


class Panels(anywidget.AnyWidget):
    """A row of plots, drawn by the script that also draws them on the site."""

    _esm = _web("panels.js", "widget.js")
    _css = _web("panels.css")
    content = traitlets.Unicode("[]").tag(sync=True)


class Explorer(widgets.VBox):
    """The controls, the panels, and the caption. ``plots`` holds what is shown."""

    def __init__(
        self, function: Callable[..., Any], sliders: dict[str, Slider], caption: str
    ) -> None:
        self.function = function
        self.controls = {name: control(slider) for name, slider in sliders.items()}
        self.plots = self._call()
        # Given to the constructor, the content arrives with the widget and not after it.
        self.panels, self.error = Panels(content=_content(self.plots)), widgets.HTML()
        figure = widgets.VBox([_library(), self.error, self.panels])
        super().__init__([*self.controls.values(), figure, widgets.HTML(caption)])
        for each in self.controls.values():
            each.observe(self._redraw, "value")

    def _call(self) -> list[Plot]:
        return panels(self.function(**{name: each.value for name, each in self.controls.items()}))

    def _redraw(self, change: Any) -> None:
        """Jupyter would send an error to its log, and leave the old figure under the new value."""
        try:
            self.plots = self._call()
            self.panels.content = _content(self.plots)
        except Exception as error:
            self.plots, self.panels.content = [], "[]"
            self.error.value = _error_html(error)
        else:
            self.error.value = ""

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        """With a still picture, which a saved notebook shows where widgets do not run."""
        bundle = super()._repr_mimebundle_(**options)
        if self.plots:
            bundle["image/png"] = b64encode(png(matplotlib_figure(self.plots))).decode()
            bundle["text/plain"] = " ".join(map(describe, self.plots))
        return bundle


def _content(plots: list[Plot]) -> str:
    return json.dumps(list(map(panel, plots)), default=typed_array)


def _error_html(error: Exception) -> str:
    summary = html.escape(f"{type(error).__name__}: {error}")
    details = html.escape("".join(traceback.format_exception(error)))
    return (
        '<div class="explorer-error" role="alert">'
        f"There is no figure for these values. <strong>{summary}</strong>"
        f"<details><summary>Traceback</summary><pre>{details}</pre></details></div>"
    )


def widget(
    function: Callable[..., Any], sliders: dict[str, Slider], caption: str, source: str
) -> widgets.VBox:
    markup = f'<div class="explorer-caption">{caption_html(caption, source)}</div>'
    return Explorer(function, sliders, markup)
