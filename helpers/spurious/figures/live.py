"""Sliders with a kernel: ipywidgets that call the function each time one moves."""

from collections.abc import Callable
from typing import Any

import ipywidgets as widgets
from plotly.graph_objects import FigureWidget

from spurious.figures.browser import plotly_figure
from spurious.figures.marks import Plot, panels
from spurious.figures.sliders import Slider
from spurious.figures.text import caption_html, to_html


class Panel(widgets.VBox):
    def __init__(self, plot: Plot, width: int) -> None:
        self.title, self.note = widgets.HTML(), widgets.HTML()
        self.figure = FigureWidget(layout={"template": "none", "width": width})
        layout = {"width": f"{width + 10}px", "max_width": "100%"}
        super().__init__([self.title, self.figure, self.note], layout=layout)
        self.draw(plot)

    def draw(self, plot: Plot) -> None:
        self.title.value, self.note.value = f"<b>{to_html(plot.title)}</b>", to_html(plot.note)
        content = plotly_figure(plot)
        if list(map(set, content["data"])) != getattr(self, "_kinds", None):
            self._kinds = list(map(set, content["data"]))
            self.figure.data = []
            self.figure.add_traces(content["data"])
        with self.figure.batch_update():
            for trace, new in zip(self.figure.data, content["data"], strict=True):
                trace.update({key: value for key, value in new.items() if key != "type"})
            self.figure.layout.shapes = content["layout"].pop("shapes")
            self.figure.update_layout(content["layout"])


def widget(
    function: Callable[..., Any], sliders: dict[str, Slider], caption: str, source: str
) -> widgets.VBox:
    controls = {
        name: widgets.SelectionSlider(
            options=list(zip(slider.texts, slider.values, strict=True)),
            index=slider.start,
            description=slider.label,
            style={"description_width": "initial"},
            layout={"width": "26em", "max_width": "98%"},
        )
        for name, slider in sliders.items()
    }
    row = widgets.Box(layout={"flex_flow": "row wrap"})

    def redraw(change: Any = None) -> None:
        plots = panels(function(**{name: control.value for name, control in controls.items()}))
        if len(plots) != len(row.children):
            row.children = [Panel(plot, 680 if len(plots) == 1 else 400) for plot in plots]
            return
        for panel, plot in zip(row.children, plots, strict=True):
            panel.draw(plot)

    redraw()
    for control in controls.values():
        control.observe(redraw, "value")
    return widgets.VBox([*controls.values(), row, widgets.HTML(caption_html(caption, source))])
