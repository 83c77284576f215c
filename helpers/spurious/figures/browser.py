"""A plot as Plotly's data and layout, for JupyterLab and for the static site alike."""

from typing import Any

import numpy as np

from spurious.figures.marks import Axis, Band, Guide, Heatmap, Line, Plot, Points
from spurious.figures.style import GREY, style
from spurious.figures.text import to_html

HEIGHT = 370
_CLEAR, _GRID = "rgba(0,0,0,0)", "rgba(138,143,152,0.22)"


def plotly_figure(plot: Plot) -> dict[str, Any]:
    guides = [mark for mark in plot.marks if isinstance(mark, Guide)]
    layout = {
        "xaxis": _axis(plot.x),
        "yaxis": _axis(plot.y),
        "shapes": [_shape(guide, plot) for guide in guides],
        "height": HEIGHT,
        "margin": {"l": 10, "r": 14, "t": 8, "b": 10},
        "paper_bgcolor": _CLEAR,
        "plot_bgcolor": _CLEAR,
        "font": {"size": 13, "color": GREY},
        "dragmode": False,  # so that a finger on the plot still scrolls the page
        "showlegend": True,
        "legend": {
            "orientation": "h",
            "x": 0,
            "y": 1.01,
            "yanchor": "bottom",
            "font": {"size": 12},
        },
    }
    traces = [_trace(mark, plot) for mark in plot.marks if not isinstance(mark, Guide)]
    return {"data": traces, "layout": layout}


def _axis(axis: Axis) -> dict[str, Any]:
    result: dict[str, Any] = {
        "title": {"text": to_html(axis.label), "standoff": 6},
        "type": "linear" if axis.scale == "linear" else "log",
        "gridcolor": _GRID,
        "linecolor": GREY,
        "zeroline": False,
        "automargin": True,
        "fixedrange": True,
        "exponentformat": "power",
        "hoverformat": ".2%" if axis.percent else ".4~g",
    }
    if axis.range:
        ends = axis.place(axis.range)
        result["range"] = (ends if axis.scale == "linear" else np.log10(ends)).tolist()
    elif axis.scale == "zeta":
        result["autorange"] = "reversed"
    if axis.scale == "zeta":
        result |= {"tickvals": list(axis.ticks()), "ticktext": list(axis.ticks().values())}
    if axis.scale == "log":
        result |= _log_ticks(axis)
    if axis.percent:
        result["tickformat"] = ".4~%"
    return result


def _log_ticks(axis: Axis) -> dict[str, Any]:
    """Plotly's own labels collide on a narrow logarithmic axis."""
    if axis.range and axis.range[1] / axis.range[0] > 1e5:
        return {}
    ticks = [digit * 10.0**power for power in range(-8, 9) for digit in (1, 3)]
    return {"tickvals": ticks, "ticktext": [f"{tick:g}" for tick in ticks]}


def _trace(mark: Line | Points | Band | Heatmap, plot: Plot) -> dict[str, Any]:
    x = plot.x.place(mark.x)
    hover = f"{'1 − ζ = ' * (plot.x.scale == 'zeta')}%{{x}}, %{{y}}"
    if isinstance(mark, Heatmap):
        return {
            "type": "heatmap",
            "x": x,
            "y": plot.y.place(mark.y),
            "z": np.asarray(mark.z, dtype=float),
            "zmin": mark.range[0],
            "zmax": mark.range[1],
            "colorscale": "Viridis",
            "colorbar": {"title": {"text": to_html(mark.label), "side": "right"}, "thickness": 12},
            "hovertemplate": hover + ": %{z:.3g}<extra></extra>",
        }
    colour, dash, symbol = style(mark.role)
    trace = {"type": "scatter", "name": to_html(mark.label), "showlegend": bool(mark.label), "x": x}
    if isinstance(mark, Band):
        edge = np.append(plot.y.place(mark.low), plot.y.place(mark.high)[::-1])
        area = {"fill": "toself", "fillcolor": colour, "opacity": 0.2, "hoverinfo": "skip"}
        return trace | area | {"x": np.append(x, x[::-1]), "y": edge, "mode": "none"}
    y = plot.y.place(mark.y)
    trace |= {"y": y, "hovertemplate": hover}
    if isinstance(mark, Line):
        return trace | {
            "mode": "lines",
            "line": {"color": colour, "dash": dash, "width": mark.width},
        }
    if mark.low is not None and mark.high is not None:
        bars = {"array": plot.y.place(mark.high) - y, "arrayminus": y - plot.y.place(mark.low)}
        trace["error_y"] = bars | {"color": colour, "thickness": 1.2, "width": 3}
    marker = {"color": colour, "symbol": symbol, "size": mark.size}
    outline = {"line": {"width": 1.6}} if symbol.endswith("open") else {}
    return trace | {"mode": "markers", "marker": marker | outline}


def _shape(guide: Guide, plot: Plot) -> dict[str, Any]:
    along, across = ("x", "y") if guide.x is not None else ("y", "x")
    at = float(getattr(plot, along).place(getattr(guide, along))[0])
    colour, dash, _ = style(guide.role)
    return {
        "type": "line",
        "visible": bool(np.isfinite(at)),
        **dict.fromkeys((f"{along}0", f"{along}1"), at if np.isfinite(at) else 1),
        **{f"{across}ref": "paper", f"{across}0": 0, f"{across}1": 1},
        "line": {"color": colour, "dash": dash, "width": 1.5},
        "name": to_html(guide.label),
        "showlegend": bool(guide.label),
    }
