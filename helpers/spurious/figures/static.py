"""Sliders with no kernel: evaluate every position now, and let the page look them up.

Every array, dictionary and list is stored once in a pool and referred to by its index. So what
does not change costs nothing, and what depends on one slider is stored once per value of that one.
``explorer.js`` in the book's static folder reads this format.
"""

import html
import json
from base64 import b64encode
from collections.abc import Callable
from itertools import product
from math import prod
from typing import Any

import numpy as np

from spurious.figures.browser import plotly_figure
from spurious.figures.marks import panels
from spurious.figures.sliders import Slider
from spurious.figures.still import matplotlib_figure, png
from spurious.figures.text import caption_html, to_html

MAX_POSITIONS = 2000
MAX_BYTES = 1_500_000


class Pool:
    def __init__(self) -> None:
        self.indices: dict[str, int] = {}
        self.size = 0

    def add(self, value: Any) -> Any:
        """The value itself if it is a scalar, and otherwise ``[its index]``."""
        entry: Any
        if isinstance(value, np.ndarray):
            data = b64encode(value.astype("<f4").tobytes()).decode()
            entry = {"dtype": "f4", "bdata": data, "shape": ",".join(map(str, value.shape))}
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
        frame = [
            plotly_figure(p) | {"title": to_html(p.title), "note": to_html(p.note)} for p in plots
        ]
        frames.append(pool.add(frame))
    texts = json.dumps([slider.texts for slider in sliders.values()])
    data = f'{{"pool":[{",".join(pool.indices)}],"frames":{json.dumps(frames)},"texts":{texts}}}'
    data = data.replace("<", "\\u003c")  # so that no text can close the script element

    start = panels(function(**{name: s.values[s.start] for name, s in sliders.items()}))
    still = b64encode(png(matplotlib_figure(start))).decode()
    picture = f'<img alt="{html.escape(caption)}" src="data:image/png;base64,{still}">'
    return (
        '<figure class="explorer">'
        f'<div class="explorer-sliders" hidden>{"".join(map(_control, sliders.values()))}</div>'
        '<div class="explorer-panels"></div>'
        f"<noscript>{picture}</noscript>"
        f'<figcaption class="spurious-caption">{caption_html(caption, source)}</figcaption>'
        f'<script type="application/json">{data}</script></figure>'
    )


def _control(slider: Slider) -> str:
    return (
        f"<label><span>{to_html(slider.label)}</span>"
        f'<input type="range" min="0" max="{len(slider.values) - 1}" value="{slider.start}">'
        "<output></output></label>"
    )
