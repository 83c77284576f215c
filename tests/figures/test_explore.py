import json
import re
from base64 import b64decode

import numpy as np
import pytest

from spurious.figures import (
    Axis,
    Band,
    Guide,
    Heatmap,
    Line,
    Plot,
    Points,
    Slider,
    explore,
    static,
    table,
)
from spurious.figures.display import BUILD_FLAG

X = np.linspace(1, 2, 500)


def curve(slope, offset=0):
    return Plot(
        Line(X, slope * X + offset), Line(X, X**2), x=Axis("x"), y=Axis("y"), note=f"slope {slope}"
    )


def everything(level):
    marks = [
        Heatmap([0.9, 0.99], [1, 2], [[level, 0], [0, 1]], "z", (0, 3)),
        Band([0.9, 0.99], [1, 1], [2, 2]),
    ]
    marks += [
        Points([0.9] * level, [1] * level, low=[0.5] * level, high=[2] * level),
        Guide(x=0.9 if level else np.nan),
    ]
    return Plot(
        *marks[: 4 - level // 2], x=Axis("ζ", (0.5, 0.999), "zeta"), y=Axis("m_inv", scale="log")
    )


@pytest.fixture
def building(monkeypatch):
    monkeypatch.setenv(BUILD_FLAG, "1")


def test_under_a_kernel_a_slider_calls_the_function():
    slider, row, _ = explore(curve, slope=Slider([1, 2, 3], 2)).children
    slider.value = 3
    (panel,) = row.children
    np.testing.assert_allclose(panel.figure.data[0].y, 3 * X)
    assert panel.note.value == "slope 3"


def test_under_a_kernel_every_mark_draws_and_marks_may_come_and_go():
    slider, row, _ = explore(everything, level=Slider([0, 1, 2], 0)).children
    figure = row.children[0].figure
    for slider.value, guides in ((1, [True]), (0, [False]), (2, [])):
        assert [shape.visible for shape in figure.layout.shapes] == guides
        assert figure.data[0].z[0][0] == len(figure.data[2].x) == slider.value


def test_in_a_build_each_array_is_stored_once(building):
    page = explore(curve, slope=range(2, 12), offset=[0, 0.5])._repr_html_()
    pool = json.loads(re.search(r'application/json">(.*)</script>', page)[1])["pool"]
    arrays = [np.frombuffer(b64decode(entry["bdata"]), "<f4") for entry in pool if "bdata" in entry]
    assert len(arrays) == 2 + 20
    np.testing.assert_allclose(arrays[-1], 11 * X + 0.5, rtol=1e-6)


def test_in_a_build_every_mark_has_a_still_image(building):
    assert (
        '<noscript><img alt="All marks" src="data:image/png'
        in explore(everything, level=[0, 1], caption="All marks")._repr_html_()
    )


def test_a_figure_that_is_too_large_is_refused(building, monkeypatch):
    with pytest.raises(ValueError, match="10,000 positions"):
        explore(curve, slope=range(100), offset=range(100))
    monkeypatch.setattr(static, "MAX_BYTES", 20_000)
    with pytest.raises(ValueError, match="20,000 bytes"):
        explore(curve, slope=range(100))


def test_text_stays_text(building):
    text = "</script><b>$x$"
    page = explore(
        lambda v: Plot(Line([0], [0], text), x=Axis(text), y=Axis(text), note=v),
        v=Slider([text, "b"], label=text),
        caption=text,
    )
    for markup, scripts in (
        (page._repr_html_(), 1),
        (table([{text: text}], text)._repr_html_(), 0),
    ):
        assert ("<b>" in markup, markup.count("</script>")) == (False, scripts)
