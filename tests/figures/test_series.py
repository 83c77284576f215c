"""Every series of a plot can be told from the others, in both ways of drawing it."""

import pytest

from spurious.figures import Axis, Line, Plot, Points
from spurious.figures.browser import plotly_figure
from spurious.figures.still import matplotlib_figure
from spurious.runs.methods import METHODS

OWN = [f"my.py:MyLoss strength={strength}" for strength in range(6)]


def plot_of(names):
    marks = []
    for name in names:
        marks += [Line([1, 2], [1, 2], role=name), Points([1, 2], [1, 2], name, name)]
    return Plot(*marks, x=Axis("x", whole=True), y=Axis("y"))


@pytest.mark.parametrize("names", [list(METHODS), ["erm", "group-dro", *OWN], ["theory", "test"]])
def test_no_two_methods_look_alike(names):
    traces = plotly_figure(plot_of(names))["data"]
    lines = [(trace["line"]["color"], trace["line"]["dash"]) for trace in traces[::2]]
    points = [(trace["marker"]["color"], trace["marker"]["symbol"]) for trace in traces[1::2]]
    assert len(set(lines)) == len(set(points)) == len(names)
    assert [colour for colour, _ in lines] == [colour for colour, _ in points]

    drawn = matplotlib_figure([plot_of(names)]).axes[0].lines[1::2]
    assert len({(p.get_color(), p.get_marker(), p.get_mfc()) for p in drawn}) == len(names)


def test_a_few_methods_of_ones_own_get_colours_of_their_own():
    traces = plotly_figure(plot_of(["erm", "group-dro", *OWN[:4]]))["data"]
    assert len({trace["line"]["color"] for trace in traces[::2]}) == 6


def test_two_labelled_lines_of_one_role_differ():
    plot = Plot(Line([0], [0], "a"), Line([0], [0], "b"), x=Axis("x"), y=Axis("y"))
    first, second = (trace["line"] for trace in plotly_figure(plot)["data"])
    assert first["color"] != second["color"]


def test_an_axis_of_whole_numbers_has_no_ticks_between_them():
    plot = plot_of(["erm"])
    assert plotly_figure(plot)["layout"]["xaxis"]["tickvals"] == [1, 2]
    assert all(tick.is_integer() for tick in matplotlib_figure([plot]).axes[0].get_xticks())
