"""A figure's controls under a kernel. Each has a ``value`` to read, set or observe."""

import html
from math import isfinite
from typing import Any

import ipywidgets as widgets
import traitlets

from spurious.figures.sliders import Slider
from spurious.figures.text import to_html


def control(slider: Slider) -> widgets.Widget:
    return NumberControl(slider) if slider.is_numeric else _buttons(slider)


def _options(slider: Slider) -> list[tuple[str, Any]]:
    return list(zip(slider.texts, slider.values, strict=True))


def _buttons(slider: Slider) -> widgets.ToggleButtons:
    return widgets.ToggleButtons(
        options=_options(slider),
        index=slider.start,
        description=slider.label,
        style={"description_width": "initial", "button_width": "auto"},
    )


class NumberControl(widgets.Box):
    """A slider, and a box in which to type any number. A typed number joins the slider."""

    value = traitlets.Any()

    def __init__(self, slider: Slider) -> None:
        self.values = slider.values
        self.slider = widgets.SelectionSlider(
            options=_options(slider),
            index=slider.start,
            readout=False,
            layout={"width": "18em"},
        )
        self.box = widgets.Text(
            slider.texts[slider.start],
            continuous_update=False,
            disabled=slider.fixed,
            tooltip="Only these values" if slider.fixed else "Type any number, and press Enter",
            layout={"width": "7em"},
        )
        self.complaint = widgets.HTML()
        label = widgets.HTML(to_html(slider.label), layout={"min_width": "9em"})
        children = [label, self.slider, self.box, self.complaint]
        super().__init__(children, value=self.slider.value, layout={"flex_flow": "row wrap"})
        self._is_showing = False
        self.slider.observe(self._slid, "value")
        self.box.observe(self._typed, "value")
        self.observe(self._show, "value")

    def _slid(self, change: Any) -> None:
        if not self._is_showing:
            self.value = change.new

    def _typed(self, change: Any) -> None:
        if self._is_showing:
            return
        try:
            number = float(change.new.replace("−", "-"))
        except ValueError:
            number = float("nan")
        if not isfinite(number):
            self._show()
            self.complaint.value = f"“{html.escape(change.new)}” is not a number such as 0.5."
            return
        counts = all(isinstance(value, int) for value in self.values)
        slider = Slider(self.values, int(number) if counts and number.is_integer() else number)
        self.value = slider.values[slider.start]
        self._show()

    def _show(self, change: Any = None) -> None:
        """Make the slider and the box agree with ``value``, without their answering back."""
        slider = Slider(self.values, self.value)
        self._is_showing = True
        try:
            if slider.values != self.values:
                self.values = slider.values
                self.slider.options = _options(slider)
            self.slider.index = slider.start
            self.box.value = slider.texts[slider.start]
            self.complaint.value = ""
        finally:
            self._is_showing = False
