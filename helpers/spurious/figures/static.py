"""Sliders with no kernel: evaluate every position now, and let the page look them up.

Every array, dictionary and list is stored once in a pool and referred to by its index. So what
does not change costs nothing, and what depends on one slider is stored once per value of that one.
``explorer.js`` in the book's static folder reads this format.
"""

import html
import json
from collections.abc import Callable
from itertools import product
from math import prod
from typing import Any

import numpy as np

from spurious.figures.alternative import describe
from spurious.figures.browser import panel, typed_array
from spurious.figures.marks import panels
from spurious.figures.sliders import Slider, at_start
from spurious.figures.still import matplotlib_figure, png
from spurious.figures.text import caption_html, image_html, to_html

MAX_POSITIONS = 2000
MAX_BYTES = 2_500_000


class Pool:
    def __init__(self) -> None:
        self.indices: dict[str, int] = {}
        self.size = 0

    def add(self, value: Any) -> Any:
        """The value itself if it is a scalar, and otherwise ``[its index]``."""
        entry: Any
        if isinstance(value, np.ndarray):
            entry = typed_array(value)
        elif isinstance(value, dict):
            entry = {key: self.add(item) for key, item in value.items()}
        elif isinstance(value, list):
            entry = [self.add(item) for item in value]
        else:
            return value.item() if isinstance(value, np.generic) else value
        text = json.dumps(entry, separators=(",", ":"), ensure_ascii=False, allow_nan=False)
        if text not in self.indices:
            self.indices[text] = len(self.indices)
            self.size += len(text)
        if self.size > MAX_BYTES:
            raise ValueError(
                f"the figure needs over {MAX_BYTES:,} bytes; use fewer values or points"
            )
        return [self.indices[text]]


def page_fragment(
    function: Callable[..., Any], sliders: dict[str, Slider], caption: str, source: str
) -> str:
    if (positions := prod(len(slider.values) for slider in sliders.values())) > MAX_POSITIONS:
        raise ValueError(
            f"the sliders have {positions:,} positions, and the limit is {MAX_POSITIONS:,}"
        )
    pool, frames = Pool(), []
    for values in product(*(slider.values for slider in sliders.values())):
        plots = panels(function(**dict(zip(sliders, values, strict=True))))
        frames.append(pool.add(list(map(panel, plots))))
    texts = json.dumps([slider.texts for slider in sliders.values()])
    data = f'{{"pool":[{",".join(pool.indices)}],"frames":{json.dumps(frames)},"texts":{texts}}}'
    data = data.replace("<", "\\u003c")  # so that no text can close the script element

    controls = "".join(_control(name, slider) for name, slider in sliders.items())
    return (
        '<figure class="explorer">'
        # Without autocomplete="off", Back would restore the controls but not the figure.
        f'<form class="explorer-sliders" autocomplete="off" hidden>{controls}</form>'
        '<div class="explorer-panels"></div>'
        f"<noscript>{_still(function, sliders)}</noscript>"
        f'<figcaption class="spurious-caption">{caption_html(caption, source)}</figcaption>'
        f'<script type="application/json">{data}</script></figure>'
    )


def _still(function: Callable[..., Any], sliders: dict[str, Slider]) -> str:
    """A picture of the first position, and which position that is."""
    plots = panels(function(**at_start(sliders)))
    picture = image_html(png(matplotlib_figure(plots)), " ".join(map(describe, plots)))
    if not sliders:
        return picture
    position = "; ".join(f"{s.label} = {s.texts[s.start]}" for s in sliders.values())
    return f'{picture}<p class="explorer-position">Shown for {to_html(position)}.</p>'


def _control(name: str, slider: Slider) -> str:
    label, name = to_html(slider.label), html.escape(name)
    if slider.is_numeric:
        return (
            f'<label class="explorer-slider"><span>{label}</span><input type="range" name="{name}" '
            f'min="0" max="{len(slider.values) - 1}" value="{slider.start}">'
            '<output aria-hidden="true"></output></label>'  # the input itself says its value
        )
    buttons = [
        f'<label><input type="radio" name="{name}" value="{position}"'
        f"{' checked' if position == slider.start else ''}><span>{to_html(text)}</span></label>"
        for position, text in enumerate(slider.texts)
    ]
    return (
        f'<div class="explorer-choice" role="radiogroup" aria-label="{html.escape(slider.label)}">'
        f"<span>{label}</span><div>{''.join(buttons)}</div></div>"
    )
