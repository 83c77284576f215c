"""Show plots in the form that suits where the notebook runs."""

import html
import os
from base64 import b64encode
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from IPython.display import display
from matplotlib.figure import Figure

from spurious.figures import static
from spurious.figures.marks import Plot, panels
from spurious.figures.sliders import Slider, named
from spurious.figures.still import matplotlib_figure, png
from spurious.figures.text import Shown, caption_html

BUILD_FLAG = "SPURIOUS_BOOK_BUILD"


@dataclass(frozen=True, repr=False)
class Still:
    """A picture with its caption. ``figure`` is matplotlib's, to restyle or to save."""

    figure: Figure
    caption: str
    source: str = "Computed here"

    def _ipython_display_(self) -> None:
        image, caption = (
            b64encode(png(self.figure)).decode(),
            caption_html(self.caption, self.source),
        )
        picture = {"image/png": image, "text/plain": "<Figure>"}
        if os.environ.get(BUILD_FLAG):
            alt = html.escape(self.caption)
            picture = {"text/html": f'<img alt="{alt}" src="data:image/png;base64,{image}">'}
        display(picture, raw=True)
        display(Shown(self.caption, f'<p class="spurious-caption">{caption}</p>'))


def show(*plots: Plot, caption: str = "", source: str = "Computed here") -> Shown | Still:
    """Plots with no sliders: drawn by the browser in the book, and by matplotlib elsewhere."""
    if os.environ.get(BUILD_FLAG):
        return Shown(caption, static.page_fragment(lambda: plots, {}, caption, source))
    return Still(matplotlib_figure(panels(plots)), caption, source)


def explore(
    function: Callable[..., Any],
    /,
    *,
    caption: str = "",
    source: str = "Computed here",
    **sliders: Slider | Iterable[Any],
) -> Any:
    """Put a slider on each named argument of ``function``, which returns a ``Plot`` or several.

    Under a kernel this returns ipywidgets. In a book build it returns plain range inputs with the
    data for every position, up to 2,000 positions and 1.5 MB.
    """
    controls = named(sliders)
    if os.environ.get(BUILD_FLAG):
        return Shown(caption, static.page_fragment(function, controls, caption, source))
    if all(map(find_spec, ("ipywidgets", "anywidget", "plotly"))):
        from spurious.figures.live import widget

        return widget(function, controls, caption, source)
    start = function(**{name: slider.values[slider.start] for name, slider in controls.items()})
    advice = " For sliders, install ipywidgets, anywidget and plotly."
    return show(*panels(start), caption=caption + advice, source=source)
